"""Sobel directional patterns under three stacked restricted Boltzmann machines."""
