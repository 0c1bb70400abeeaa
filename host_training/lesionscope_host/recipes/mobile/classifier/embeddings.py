"""Run the int8 networks over each photo's plain and augmented pictures."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from lesionscope.arrays import Floats, Integers, Rgb
from lesionscope.files import private_folder
from lesionscope.models.bundle import checksum
from lesionscope.models.classifier import embed, strong_features
from lesionscope.models.network import Network
from lesionscope_host.recipes.mobile.data.examples import CropExamples
from lesionscope_host.training.processes import shared_map


@dataclass(frozen=True)
class Embedded:
    """One row a picture. A photo's rows are together, and its plain picture comes first."""

    owners: Integers  # the position of each row's photo
    fast: dict[bytes, Floats]  # for each trunk, its embedding and then the photo's measurements
    strong: Floats

    @property
    def plain(self) -> Integers:
        """The row of each photo's plain picture."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def weights(self, of_photos: Floats) -> Floats:
        """Each photo's weight, shared out among its rows."""
        shared: Floats = (of_photos / np.bincount(self.owners))[self.owners]
        return shared


def embed_photos(
    examples: CropExamples,
    augmented: Sequence[int],
    trunks: Sequence[bytes],
    strong: bytes | None,
    feature_count: int,
    seed: int,
    cache: Path | None = None,
) -> Embedded:
    """`augmented` says how many such pictures each photo gets. The slow network's answers stay in `cache`."""
    fast = {trunk: Network(trunk) for trunk in trunks}
    describe: Callable[[Rgb], Floats] = lambda picture: np.empty(0)  # noqa: E731
    if strong:
        describe = partial(strong_features, Network(strong, dynamic=True))
        if cache:
            describe = partial(_recall, describe, private_folder(cache / checksum(strong)[:12]))

    def rows_of(position: int) -> list[Floats]:
        photo = examples.photos[position]
        name = crc32(photo.sample.image.name.encode(errors="surrogateescape"))
        randoms = [np.random.default_rng([seed, name, number]) for number in range(augmented[position])]
        pictures, measured = examples.pictures_of(photo, randoms), photo.measured[:feature_count]
        return [
            np.array([describe(picture) for picture in pictures], np.float16),
            *(
                np.array([[*embed(trunk, one)[1], *measured] for one in pictures], np.float32)
                for trunk in fast.values()
            ),
        ]

    found = shared_map(rows_of, range(len(examples.photos)), "embedding")
    described, *embedded = map(np.concatenate, zip(*found, strict=True))
    owners = np.arange(len(examples.photos)).repeat(np.add(augmented, 1))
    return Embedded(owners, dict(zip(fast, embedded, strict=True)), described)


def _recall(describe: Callable[[Rgb], Floats], folder: Path, picture: Rgb) -> Floats:
    """Kept under the picture's own checksum, so nothing that is recalled is stale."""
    path = folder / checksum(picture.tobytes())[:32]
    if not path.exists():
        draft = folder / f"{secrets.token_hex(8)}.draft"  # another process may be at the same picture
        describe(picture).astype(np.float16).tofile(draft)
        draft.replace(path)
    return np.fromfile(path, np.float16)
