"""The three distances between colours that k-means can use."""

from typing import Literal, get_args

import numpy as np

from lesionscope.arrays import Floats

Distance = Literal["euclidean", "cosine", "cityblock"]
DISTANCES: tuple[Distance, ...] = get_args(Distance)


def directions(colours: Floats) -> Floats:
    """Unit vectors. Black has no direction, and counts as grey."""
    lifted = colours + np.float32(1e-4)
    units: Floats = lifted / np.sqrt(np.square(lifted).sum(axis=-1, keepdims=True))
    return units


class Costs:
    """What each of some colours would cost in a cluster: the squared Euclidean distance to its centre,
    one minus the cosine of the angle between them, or the sum of absolute differences."""

    def __init__(self, colours: Floats, distance: Distance) -> None:
        if distance not in DISTANCES:
            raise ValueError(f"the distance must be one of {', '.join(DISTANCES)}, not {distance!r}")
        self._distance = distance
        self.points = directions(colours) if distance == "cosine" else colours
        self._columns = np.ascontiguousarray(self.points.T)
        # With these two rows, |c|² - 2c·p + |p|² is one matrix product.
        squares = np.square(self._columns).sum(axis=0)
        self._extended = np.vstack([-2 * self._columns, np.ones_like(squares), squares])

    def to(self, centres: Floats) -> Floats:
        """From centres of shape (k, 3), costs of shape (k, colours)."""
        if self._distance == "cityblock":
            costs: Floats = np.abs(centres[:, :, None] - self._columns).sum(axis=1)
        elif self._distance == "cosine":
            costs = 1 - directions(centres) @ self._columns
        else:
            extended = np.ones((len(centres), 5), self._extended.dtype)
            extended[:, :3], extended[:, 3] = centres, np.einsum("ij,ij->i", centres, centres)
            costs = extended @ self._extended
        return costs
