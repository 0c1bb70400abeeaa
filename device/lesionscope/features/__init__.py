"""Texture, colour and shape measurements."""
