"""Identify and verify: recognise first, then apply policy."""
