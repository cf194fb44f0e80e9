"""Stored voiceprints, their subgroups, and each worker's copy of them."""
