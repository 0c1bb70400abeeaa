"""Run labelled photos through a method's device steps, and keep what they give."""

import json
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from lesionscope.arrays import Floats
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.methods import Description, Subject
from lesionscope.models.bundle import checksum, find_bundle, read_bundle
from lesionscope.models.manifest import Method
from lesionscope.models.scoring import join_inputs
from lesionscope.screening.examiner import Crop
from lesionscope.screening.stopwatch import Stopwatch
from lesionscope.segmentation.outline import trace_outlines
from lesionscope.shapes import checked, plain
from lesionscope_host.datasets.pixels import load_mask
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.training.bundling import TrainedLocator
from lesionscope_host.training.processes import shared_map


@dataclass(frozen=True)
class Described:
    sample: Sample
    usable: bool  # false where the kiosk would ask for a retake
    description: Description

    def inputs(self, features: tuple[str, ...] = ()) -> Floats:
        """The method's vector, then the named measurements; NaN for one that is missing."""
        return join_inputs(self.description.vector, self.description.measurements, features)


class Describer:
    """The site's default pipeline, with a method added.

    With `given_masks`, a photo that has a mask is outlined by it and not checked, as in the papers.
    """

    def __init__(self, site: str, method: Method | None = None, given_masks: bool = False) -> None:
        self.default = read_bundle(find_bundle(site, None))
        self.pipeline = replace(self.default.manifest.pipeline, method=method)
        self.locator = TrainedLocator.of(self.default)
        self._examiner = self.locator.examiner(site, self.pipeline)
        self._given_masks = given_masks

    def map_subjects[Made](self, work: Callable[[Subject], Made], samples: Sequence[Sample]) -> list[Made]:
        """For trying several variants of a method's steps on each photo. Nothing is kept."""

        def on_sample(sample: Sample) -> Made:
            photo = read_photo(sample.image)
            return work(self._crop(sample, photo).subject_in(photo))

        return shared_map(on_sample, samples, "describing")

    def describe(self, samples: Sequence[Sample], work_dir: Path) -> list[Described]:
        """A later call finds each description in `work_dir`, unless the photo or the steps have changed."""
        steps = [
            version("lesionscope"),
            self.default.version,
            plain(checked(self.pipeline)),
            self._given_masks,
        ]
        folder = work_dir / f"described-{checksum(repr(steps).encode())[:12]}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # its pictures are health data
        return shared_map(lambda sample: self._recall(sample, folder), samples, "describing")

    def _crop(self, sample: Sample, photo: Photo) -> Crop:
        if self._given_masks and (mask := load_mask(sample, photo.size)) is not None:
            return self._examiner.crop_around(next(iter(trace_outlines(mask)), None), photo)
        return self._examiner.crops(photo, Stopwatch())[0]

    def _recall(self, sample: Sample, folder: Path) -> Described:
        sources = [sample.image, *([sample.mask] if self._given_masks and sample.mask else [])]
        path = folder / f"{checksum(b''.join(source.read_bytes() for source in sources))[:24]}.npz"
        if not path.exists():
            self._describe_into(path, sample)
        with np.load(path) as kept:
            usable, measurements = json.loads(kept["facts"].item())
            picture = kept["picture"] if kept["picture"].size else None
            return Described(sample, usable, Description(measurements, picture, kept["vector"]))

    def _describe_into(self, path: Path, sample: Sample) -> None:
        photo = read_photo(sample.image)
        crop = self._crop(sample, photo)
        found = self._examiner.describe(crop, photo, Stopwatch())
        facts = json.dumps([crop.problem is None, found.measurements])
        picture = np.empty(0) if found.picture is None else found.picture
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, facts=facts, picture=picture, vector=found.vector)
        partial.replace(path)
