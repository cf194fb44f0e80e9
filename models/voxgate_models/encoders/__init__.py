"""Encoders turn a window of speech into a vector. They are all that differs between the engines."""
