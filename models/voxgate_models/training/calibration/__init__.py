"""Fitting and checking the constants that scoring uses, for `voxgate calibrate`."""
