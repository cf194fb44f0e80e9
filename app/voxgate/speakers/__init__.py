"""Read, change, export and erase speakers and their details."""
