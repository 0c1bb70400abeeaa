"""Train one int8 trunk and head on some photos, and score others with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.linalg import block_diag

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.classifier import flipped
from lesionscope.models.manifest import Familiarity, Flip, HeadInput, Pipeline
from lesionscope.models.network import Network
from lesionscope_host.processes import from_first, shared_map
from lesionscope_host.recipes.mobile.crop_examples import CropExamples
from lesionscope_host.recipes.mobile.exporting import export_chain, export_head
from lesionscope_host.recipes.mobile.fitting import BATCH_SIZE, Job
from lesionscope_host.recipes.mobile.head_training import FEATURES, fit_familiarity, fit_head, measure_spread
from lesionscope_host.recipes.mobile.lessons import Lessons, Replay
from lesionscope_host.recipes.mobile.networks import Trunk
from lesionscope_host.recipes.mobile.survey import (
    MOST_IN_MEMORY,
    Surveyed,
    at_most,
    head_input,
    plain_picture,
)
from lesionscope_host.recipes.mobile.targets import Targets
from lesionscope_host.recipes.mobile.teacher import TEACHER
from lesionscope_host.recipes.mobile.trunk_training import train_trunk

_RANGE_EXAMPLES = 96  # of each kind, plain and changed
_FEWEST_STEPS = 40  # until then the embedding is still nearly random, and magnifies int8 rounding


@dataclass(frozen=True)
class Plan:
    """What the folds and the final model have in common."""

    targets: Targets
    pipeline: Pipeline
    epochs: float
    learning_rate: float
    seed: int
    start: Path | None  # an earlier trunk's weights, in place of ImageNet's
    work_dir: Path
    flips: tuple[Flip, ...]
    ordinary: Sequence[Surveyed]  # tongues with no diagnosis, taken to be normal
    rehearsed: Sequence[Surveyed]  # another site's photos, which only the trunk trains on

    def examples(self, photos: Sequence[Surveyed]) -> CropExamples:
        return CropExamples(photos, self.targets, self.pipeline, self.ordinary, self.rehearsed)

    def steps(self, photos: Sequence[Surveyed]) -> int:
        return max(_FEWEST_STEPS, math.ceil(self.epochs * len(photos) / BATCH_SIZE))


@dataclass(frozen=True)
class Candidate:
    pipeline: Pipeline
    trunk_in_float: Trunk
    trunk: bytes
    head: bytes
    head_input: HeadInput
    familiarity: Familiarity

    def score(self, photos: Sequence[Surveyed], flips: Sequence[Flip]) -> tuple[Floats, Floats]:
        """Each photo's int8 logits, averaged over the flips, and its distance from the training photos."""
        standard = scoring.standardise(_inputs(photos, self.pipeline, self.trunk, flips), self.head_input)
        head = Network(self.head)
        logits = np.array([[head.run_on_vector(row)[0].real() for row in views] for views in standard])
        means, whitening = np.array(self.familiarity.class_means), np.array(self.familiarity.whitening)
        return logits.mean(axis=1), scoring.strangeness(standard[:, 0], means, whitening)


def _inputs(
    photos: Sequence[Surveyed], pipeline: Pipeline, int8_trunk: bytes, flips: Sequence[Flip] = ()
) -> Floats:
    """The head's inputs as (photos, views, inputs): each photo as the kiosk sees it, then flipped."""
    trunk = Network(int8_trunk)

    def views_of(photo: Surveyed) -> list[Floats]:
        plain = plain_picture(photo, pipeline)
        pictures = [plain, *(flipped(plain, flip) for flip in flips)]
        return [head_input(photo, picture, trunk, len(FEATURES)) for picture in pictures]

    return np.array(shared_map(views_of, photos, "embedding"))


def train_candidate(name: str, photos: Sequence[Surveyed], plan: Plan, lessons: Lessons) -> Candidate:
    torch.manual_seed(plan.seed)
    trunk = Trunk()
    if start := plan.start:
        trunk.load_state_dict(from_first(lambda: torch.load(start)))
    examples, steps = plan.examples(photos), plan.steps(photos)
    depends_on = [plan.targets, plan.pipeline.framing, plan.pipeline.classifier_steps, plan.start, TEACHER]
    samples = [photo.sample for photo in (*photos, *plan.ordinary, *plan.rehearsed)]
    job = from_first(
        lambda: Job.create(name, steps, plan.learning_rate, plan.seed, plan.work_dir, samples, depends_on)
    )
    trained = train_trunk(trunk, Replay(lessons, samples, examples), job)

    random = np.random.default_rng(plan.seed)
    # Plain and changed pictures in turn, since the ranges follow the latest examples most.
    pairs = [
        (plain_picture(photo, plan.pipeline), examples.draw(random)[0])
        for photo in at_most(_RANGE_EXAMPLES, photos)
    ]
    int8_trunk = from_first(lambda: export_chain(trunk, [picture for pair in pairs for picture in pair]))

    # The head learns from the int8 trunk, and so makes up for any bias in its rounding.
    photos = at_most(MOST_IN_MEMORY, photos)
    inputs = _inputs(photos, plan.pipeline, int8_trunk)[:, 0]
    spread = measure_spread(inputs)
    standard = scoring.standardise(inputs, spread)
    allowed = plan.targets.allowed([photo.sample for photo in photos])
    int8_head = from_first(
        lambda: export_head(fit_head(standard, allowed, plan.targets.refer, spread, trained.head), standard)
    )
    kinds = allowed
    if plan.ordinary:
        # Familiar, as a kind of their own. The head never sees them, or their shape alone would clear them.
        ordinary = scoring.standardise(_inputs(plan.ordinary, plan.pipeline, int8_trunk)[:, 0], spread)
        standard, kinds = (
            np.concatenate([standard, ordinary]),
            block_diag(allowed, np.ones((len(ordinary), 1))),
        )
    return Candidate(plan.pipeline, trunk, int8_trunk, int8_head, spread, fit_familiarity(standard, kinds))
