"""The bundle format and the int8 networks inside a bundle."""
