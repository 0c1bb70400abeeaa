"""Measuring a bundle through the device pipeline."""
