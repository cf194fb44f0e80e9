"""Alembic migrations of the voxgate database."""
