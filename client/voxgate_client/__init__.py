"""A client for the voxgate speaker recognition service."""
