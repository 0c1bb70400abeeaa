"""A small CNN on tongue photos that firefly-seeded k-means has segmented."""
