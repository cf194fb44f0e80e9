"""What each worker does in the background: rebuilding models, expiry, sweeps and webhook delivery."""
