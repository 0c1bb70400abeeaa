"""A record of the photos that a bundle learnt from: 64 bits of each signature, and no names or labels."""

import base64
from collections.abc import Sequence

import numpy as np

from lesionscope.errors import BundleError
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.parallel import map_photos
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.datasets.signatures import CORE, Words, close_pairs, orientations, signature_of

_PREFIX = "1:"  # the format's version
_MOST_DIFFERING_BITS = 5


def fingerprint(samples: Sequence[Sample]) -> str:
    return _encode(_orientations(samples)[: len(samples)])


def merge(first: str, second: str) -> str:
    """Either may be empty."""
    return _encode(np.concatenate([_decode(first), _decode(second)]))


def recorded_in(record: str, samples: Sequence[Sample]) -> list[bool]:
    """For each sample, whether the record holds its photo or a resized, recompressed or turned copy."""
    pairs = close_pairs(_orientations(samples), _decode(record), _MOST_DIFFERING_BITS)
    recorded: list[bool] = np.isin(np.arange(len(samples)), pairs[:, 0] % max(len(samples), 1)).tolist()
    return recorded


def _orientations(samples: Sequence[Sample]) -> Words:
    unread = [sample.image for sample in samples if not sample.signature]
    read = iter(list(map_photos(lambda image: signature_of(read_photo(image)), unread, "fingerprinting")))
    return orientations([sample.signature or next(read) for sample in samples], CORE)


def _encode(words: Words) -> str:
    """Sorted, so that the order of the photos is lost too."""
    return _PREFIX + base64.b85encode(np.unique(words).astype("<u8").tobytes()).decode()


def _decode(record: str) -> Words:
    try:
        if record and not record.startswith(_PREFIX):
            raise ValueError("unknown format")
        return np.frombuffer(base64.b85decode(record.removeprefix(_PREFIX)), "<u8").reshape(-1, 1)
    except (ValueError, AttributeError) as error:
        raise BundleError(
            "a bundle's record of its training photos is damaged, or newer than this program"
        ) from error
