"""What guards a door key beyond recognition: lock-out and the replay check."""
