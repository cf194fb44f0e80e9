"""What an operator runs on the database itself: backup, restore, checks and key rotation."""
