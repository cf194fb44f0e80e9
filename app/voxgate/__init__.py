"""The voxgate service, its command line and its web console."""
