"""Starting and running the service: set-up, workers and health."""
