"""What a task says beyond its numbers: plots, drawings, thresholds and calibration."""
