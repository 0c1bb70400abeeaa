"""The published method `abcd`."""
