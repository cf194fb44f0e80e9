"""Recordings labelled by speaker, read from a folder or a table."""
