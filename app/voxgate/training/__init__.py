"""The commands that turn a corpus into a background model or a calibration."""
