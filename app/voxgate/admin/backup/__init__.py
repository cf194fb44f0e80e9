"""One encrypted file from which a whole installation can be restored, on either database."""
