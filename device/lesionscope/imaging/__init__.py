"""Reading photos, fixed-point preprocessing and the quality check."""
