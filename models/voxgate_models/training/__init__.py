"""Training of the background model, from a corpus of speakers who will never be enrolled."""
