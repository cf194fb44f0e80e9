"""Speakers and their details."""
