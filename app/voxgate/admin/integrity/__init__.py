"""The checks behind `voxgate check`."""
