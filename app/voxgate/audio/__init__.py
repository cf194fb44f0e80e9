"""From the bytes of a request to 16 kHz mono samples, and from samples to stored FLAC and back."""
