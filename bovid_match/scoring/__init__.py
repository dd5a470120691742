"""From evidence to a decision: fusion, calibration and the verdict."""
