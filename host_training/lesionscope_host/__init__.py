"""Training and evaluation, on a laptop or server."""
