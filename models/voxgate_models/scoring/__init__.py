"""From likelihood ratios to a decision: calibration, the threshold and the verdict."""
