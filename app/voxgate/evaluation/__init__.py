"""Measure identification systems on a corpus, and report on them."""
