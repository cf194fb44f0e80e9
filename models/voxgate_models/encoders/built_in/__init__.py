"""The encoder that ships: a small network that runs in NumPy."""
