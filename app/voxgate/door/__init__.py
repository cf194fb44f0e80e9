"""The rules for opening a door: zones, who is admitted, lock-out, the replay check, and what a door is told."""
