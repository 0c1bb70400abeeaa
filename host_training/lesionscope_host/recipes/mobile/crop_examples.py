"""Draw the classifier's training examples: which photo, with which label."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.random import Generator

from lesionscope.arrays import Rgb
from lesionscope.imaging.crop import WHOLE
from lesionscope.imaging.photo import Photo, read_photo
from lesionscope.models.manifest import Pipeline
from lesionscope.segmentation.outline import fill_outline
from lesionscope_host.datasets.labels import Sample
from lesionscope_host.datasets.pixels import reduce_to
from lesionscope_host.recipes.mobile.changed_pictures import changed_picture
from lesionscope_host.recipes.mobile.grafts import draw_lesion, transplant
from lesionscope_host.recipes.mobile.survey import Surveyed
from lesionscope_host.recipes.mobile.targets import Targets, class_weights

_ORDINARY_SHARE, _REHEARSED_SHARE = 0.33, 0.25
_GRAFT_SIZE = 320


class CropExamples:
    """`ordinary` are outlined tongues with no diagnosis, which are taken to be normal.

    `rehearsed` are another site's photos of the same classes, mixed in so that the trunk remembers them.
    """

    def __init__(
        self,
        photos: Sequence[Surveyed],
        targets: Targets,
        pipeline: Pipeline,
        ordinary: Sequence[Surveyed] = (),
        rehearsed: Sequence[Surveyed] = (),
    ) -> None:
        self.targets, self._photos, self._pipeline, self._ordinary = targets, photos, pipeline, ordinary
        self._cumulative = np.cumsum(class_weights(targets.allowed([photo.sample for photo in photos])))
        self.shows_mouths = pipeline.framing.whole_photo
        self._rehearsal = CropExamples(rehearsed, targets, pipeline) if rehearsed else None

    @property
    def size(self) -> int:
        return self._pipeline.framing.size

    def at_size(self, size: int) -> Self:
        framing = self._pipeline.framing.model_copy(update={"size": size})
        smaller = copy.copy(self)
        smaller._pipeline = self._pipeline.model_copy(update={"framing": framing})
        smaller._rehearsal = self._rehearsal and self._rehearsal.at_size(size)
        return smaller

    def draw(self, random: Generator) -> tuple[Rgb, Sample]:
        """A picture, and the photo that gave it its label."""
        if self._rehearsal and random.random() < _REHEARSED_SHARE:
            return self._rehearsal.draw(random)
        index = int(np.searchsorted(self._cumulative, random.uniform(0, self._cumulative[-1])))
        photo = self._photos[index]
        sick = photo.sample.label in self.targets.refer_classes
        pixels = read_photo(photo.sample.image)
        if self._ordinary and random.random() < _ORDINARY_SHARE:
            picture = self._ordinary_tongue(random, pixels, sick)
        else:
            picture = changed_picture(random, pixels, photo.box, self._pipeline, sick, photo.outline)
        return picture, photo.sample

    def _ordinary_tongue(self, random: Generator, donor: Photo, sick: bool) -> Rgb:
        """A tongue with the donor's label. Normal mouths are transplanted too, so a seam says nothing."""
        host = self._ordinary[int(random.integers(len(self._ordinary)))]
        assert host.outline is not None
        rgb = reduce_to(read_photo(host.sample.image), _GRAFT_SIZE)
        tongue = fill_outline(host.outline, (rgb.shape[1], rgb.shape[0]))
        if random.random() < (0.5 if sick else 0.15):
            rgb = transplant(random, rgb, tongue, reduce_to(donor, _GRAFT_SIZE))
        elif sick:
            rgb = draw_lesion(random, rgb, tongue)
        # Sick or not, it is framed as a sick mouth is, which keeps the lesion in view.
        return changed_picture(random, Photo(rgb), WHOLE, self._pipeline, needs_referral=True)
