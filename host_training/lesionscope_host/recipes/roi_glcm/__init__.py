"""The published method `roi-glcm`."""
