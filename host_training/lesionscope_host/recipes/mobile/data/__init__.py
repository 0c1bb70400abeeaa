"""The pictures that the classifier trains on."""
