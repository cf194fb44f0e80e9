"""Identify and verify, in three steps: authorise, recognise, conclude. `decide` runs them on one upload."""
