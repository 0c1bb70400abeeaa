"""What every recipe shares: the loop and its config, cross-validation, calibration, thresholds and int8."""
