"""The two-stage classifier."""
