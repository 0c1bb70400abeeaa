"""From a photo and a bundle to a result."""
