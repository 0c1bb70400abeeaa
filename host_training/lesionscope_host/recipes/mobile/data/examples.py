"""The classifier's training examples: which photo, shown how, with which label."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Floats, Rgb
from lesionscope.imaging.crop import WHOLE, cut
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.models.manifest import Pipeline
from lesionscope.segmentation.framing import frame_subject
from lesionscope.segmentation.outline import trace_outlines
from lesionscope_host.datasets.pixels import load_mask, reduce_to
from lesionscope_host.datasets.samples import Sample
from lesionscope_host.recipes.mobile.data.grafts import draw_lesion, transplant
from lesionscope_host.recipes.mobile.data.survey import Surveyed
from lesionscope_host.training.crops import Augmentation, augmented_crop, classifier_picture
from lesionscope_host.training.targets import Targets

_GRAFT_SIZE, _MASK_SIZE = 320, 160


@dataclass(frozen=True)
class CropExamples:
    """`ordinary` are tongues with a mask and no diagnosis, which are taken to be normal.

    `rehearsed` are another site's photos of the same classes, mixed into what a trunk trains on.
    """

    photos: Sequence[Surveyed]
    targets: Targets
    pipeline: Pipeline
    ordinary: Sequence[Sample] = ()
    rehearsed: Sequence[Surveyed] = ()
    augmentation: Augmentation = Augmentation()  # noqa: RUF009 (it is frozen)

    @cached_property
    def weights(self) -> Floats:
        """How much each photo counts."""
        return self.targets.weights([photo.sample for photo in self.photos])

    @property
    def samples(self) -> list[Sample]:
        """Every photo that an example can be made from."""
        return [*(photo.sample for photo in (*self.photos, *self.rehearsed)), *self.ordinary]

    def at_size(self, size: int) -> Self:
        """The same examples as smaller pictures."""
        framing = copy.replace(self.pipeline.framing, size=size)
        return replace(self, pipeline=copy.replace(self.pipeline, framing=framing))

    def draw(self, random: Generator) -> tuple[Rgb, Sample]:
        """An augmented picture, and the photo that gave it its label."""
        if self.rehearsed and random.random() < self.augmentation.rehearsed:
            return self._rehearsal.draw(random)
        photo = self.photos[int(self._cumulative.searchsorted(random.uniform(0, self._cumulative[-1])))]
        return self._augmented(photo, read_photo(photo.sample.image), [random])[0], photo.sample

    def pictures_of(self, photo: Surveyed, randoms: Sequence[Generator] = ()) -> list[Rgb]:
        """The picture that the kiosk would classify, and then an augmented one for each generator."""
        pixels = read_photo(photo.sample.image)
        plain = classifier_picture(cut(pixels, photo.box, self.pipeline.framing.size), self.pipeline)
        return [plain, *(self._augmented(photo, pixels, randoms) if randoms else ())]

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.weights)

    @cached_property
    def _rehearsal(self) -> Self:
        return replace(self, photos=self.rehearsed, rehearsed=())

    def _augmented(self, photo: Surveyed, pixels: Photo, randoms: Sequence[Generator]) -> list[Rgb]:
        sick, box, outline = photo.sample.label in self.targets.refer_classes, photo.box, photo.outline
        # A drawn outline is truer than the locator's, whose errors the augmentation imitates.
        if (mask := load_mask(photo.sample, (_MASK_SIZE,) * 2)) is not None and (
            drawn := trace_outlines(mask)
        ):
            outline, box = drawn[0], frame_subject(drawn[0], pixels.size, self.pipeline.framing)
        return [
            self._ordinary_tongue(random, pixels, sick)
            if self.ordinary and random.random() < self.augmentation.ordinary
            else augmented_crop(random, pixels, box, self.pipeline, sick, outline, self.augmentation)
            for random in randoms
        ]

    def _ordinary_tongue(self, random: Generator, donor: Photo, sick: bool) -> Rgb:
        """A tongue with the donor's label. Normal mouths are transplanted too, so a seam says nothing."""
        host = self.ordinary[int(random.integers(len(self.ordinary)))]
        rgb = reduce_to(read_photo(host.image), _GRAFT_SIZE)
        tongue = load_mask(host, (rgb.shape[1], rgb.shape[0]))
        assert tongue is not None
        if random.random() < (0.5 if sick else 0.15):
            rgb = transplant(random, rgb, tongue, reduce_to(donor, _GRAFT_SIZE))
        elif sick:
            rgb = draw_lesion(random, rgb, tongue)
        # Sick or not, it is framed as a sick mouth is, which keeps the lesion in view.
        return augmented_crop(random, Photo(rgb), WHOLE, self.pipeline, True, None, self.augmentation)
