"""A tongue photo in the colours of its firefly-seeded clusters, with its suspect areas measured."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from lesionscope.methods import Description, MethodParameters, Subject
from lesionscope.methods.firefly_cnn.colour_clusters import CLUSTER_COUNTS, segment_colours
from lesionscope.methods.firefly_cnn.distances import Distance
from lesionscope.methods.firefly_cnn.suspect_areas import normalise, search_region, suspect_areas
from lesionscope.methods.firefly_cnn.suspect_measures import NAMES, suspect_measures

MEASUREMENTS = NAMES


class Parameters(MethodParameters, frozen=True):
    cluster_counts: Annotated[
        tuple[Annotated[int, Meta(ge=2, le=40)], ...], Meta(min_length=1, max_length=4)
    ] = CLUSTER_COUNTS
    distance: Distance = "euclidean"
    workers: Annotated[int, Meta(ge=1, le=16)] = 1


def describe(subject: Subject, parameters: Parameters) -> Description:
    segment = partial(
        segment_colours,
        cluster_counts=parameters.cluster_counts,
        distance=parameters.distance,
        workers=parameters.workers,
    )
    picture = normalise(subject.photo)
    areas = suspect_areas(picture, search_region(subject.outline), segment)
    # The network sees the whole mouth, so that a poor outline cannot hide an ulcer from it.
    return Description(suspect_measures(picture, areas), segment(picture).painted())
