"""Recognise a copy of a recording that was heard before, from a fingerprint that does not hold the speech."""
