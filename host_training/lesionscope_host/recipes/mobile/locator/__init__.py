"""The networks that find the spots and say what a photo shows."""
