"""What the recipes of the published methods share."""
