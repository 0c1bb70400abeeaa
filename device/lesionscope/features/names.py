"""The names of all measurements."""

TEXTURE = tuple(
    f"glcm_{name}"
    for name in ("contrast", "dissimilarity", "homogeneity", "energy", "entropy", "correlation")
)
COLOUR = tuple(
    f"{channel}_{name}"
    for channel in ("red", "green", "blue")
    for name in ("mean", "median", "deviation", "vs_surround")
)
SHAPE = ("asymmetry", "border_irregularity", "solidity", "oblongness")
MEASUREMENTS = frozenset({*TEXTURE, *COLOUR, *SHAPE, "colour_variation", "diameter_px", "area_fraction"})
