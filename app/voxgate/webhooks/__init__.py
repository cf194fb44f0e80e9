"""Signed notices of decisions, sent from an outbox."""
