"""What a person may ask for and what is not kept for ever: export and expiry."""
