"""Searches by a population, for objectives with many dips or no gradient."""
