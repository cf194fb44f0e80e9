"""Training the built-in encoder, for `voxgate train-background`."""
