"""Starting and running the service: set-up, the listening socket and the worker processes."""
