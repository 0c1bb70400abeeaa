"""Train one int8 trunk and head on some photos, and score others with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lesionscope.arrays import Floats
from lesionscope.models import scoring
from lesionscope.models.manifest import Familiarity, HeadInput, Pipeline
from lesionscope.models.network import Network
from lesionscope_host.quantisation.export import export_int8
from lesionscope_host.recipes.mobile.fitting import BATCH_SIZE, Job
from lesionscope_host.recipes.mobile.head_training import FEATURES, fit_familiarity, fit_head, measure_spread
from lesionscope_host.recipes.mobile.networks import Trunk
from lesionscope_host.recipes.mobile.survey import Surveyed, head_inputs, pictures
from lesionscope_host.recipes.mobile.trunk_training import CropExamples, allowed_classes, train_trunk

_RANGE_EXAMPLES = 96  # of each kind, plain and changed


@dataclass(frozen=True)
class Plan:
    """What the folds and the final model have in common."""

    classes: tuple[str, ...]
    pipeline: Pipeline
    epochs: float
    learning_rate: float
    seed: int
    start: Path | None  # an earlier trunk's weights, in place of ImageNet's
    work_dir: Path


@dataclass(frozen=True)
class Candidate:
    pipeline: Pipeline
    trunk_in_float: Trunk
    trunk: bytes
    head: bytes
    head_input: HeadInput
    familiarity: Familiarity

    def score(self, photos: Sequence[Surveyed]) -> tuple[Floats, Floats]:
        """The int8 logits of each photo, and its distance from the training photos."""
        inputs = head_inputs(photos, self.pipeline, Network(self.trunk), FEATURES)
        standard = scoring.standardise(inputs, self.head_input)
        head = Network(self.head)
        logits = np.array([head.run_on_vector(row)[0].real() for row in standard])
        means, whitening = np.array(self.familiarity.class_means), np.array(self.familiarity.whitening)
        return logits, scoring.strangeness(standard, means, whitening)


def train_candidate(name: str, photos: Sequence[Surveyed], plan: Plan) -> Candidate:
    torch.manual_seed(plan.seed)
    trunk = Trunk()
    if plan.start:
        trunk.load_state_dict(torch.load(plan.start))
    samples = [photo.sample for photo in photos]
    examples = CropExamples({photo.sample: photo.box for photo in photos}, plan.classes, plan.pipeline)
    steps = math.ceil(plan.epochs * len(photos) / BATCH_SIZE)
    depends_on = [plan.classes, plan.pipeline.framing, plan.pipeline.classifier_steps, plan.start]
    job = Job.create(name, steps, plan.learning_rate, plan.seed, plan.work_dir, samples, depends_on)
    trained = train_trunk(trunk, examples, job)

    random = np.random.default_rng(plan.seed)
    some = [photos[index] for index in random.permutation(len(photos))[:_RANGE_EXAMPLES]]
    int8_trunk = export_int8(trunk, [*pictures(some, plan.pipeline), *(examples(random)[0] for _ in some)])

    # The head learns from the int8 trunk, and so makes up for any bias in its rounding.
    inputs = head_inputs(photos, plan.pipeline, Network(int8_trunk), FEATURES)
    head_input = measure_spread(inputs)
    standard = scoring.standardise(inputs, head_input)
    allowed = allowed_classes(samples, plan.classes)
    head = fit_head(standard, allowed, examples.refer, head_input, trained.head)
    typical = standard[random.permutation(len(standard))[:500]]
    # Stretched copies leave room in the int8 ranges for photos more extreme than any seen here.
    stretched = (1.3 * typical).clip(-scoring.INPUT_LIMIT, scoring.INPUT_LIMIT)
    int8_head = export_int8(head, [*typical, *stretched])
    return Candidate(
        plan.pipeline, trunk, int8_trunk, int8_head, head_input, fit_familiarity(standard, allowed)
    )
