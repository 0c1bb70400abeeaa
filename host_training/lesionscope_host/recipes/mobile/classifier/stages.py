"""Fit both stages' int8 heads on embedded pictures, and score other pictures with them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from lesionscope.arrays import Floats
from lesionscope.features.names import COLOUR, SHAPE, TEXTURE
from lesionscope.models import scoring
from lesionscope.models.manifest import Familiarity, HeadInput
from lesionscope_host.recipes.mobile.classifier.strong import train_neck
from lesionscope_host.training.heads import distances, fit_familiarity, fit_head, measure_spread, run_int8
from lesionscope_host.training.int8 import export_dynamic, export_head
from lesionscope_host.training.processes import from_first

# diameter_px and area_fraction are left out: they tell the camera and its distance, not the lesion.
FEATURES = (*TEXTURE, *COLOUR, *SHAPE)
_MOST_FOR_STATISTICS = 6000


@dataclass(frozen=True)
class Rows:
    """One network's embeddings of training pictures, the classes that each label allows, and its weight."""

    inputs: Floats
    allowed: Floats
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True)
class Stage:
    """An int8 head, and what a manifest says of its inputs."""

    head: bytes
    head_input: HeadInput
    familiarity: Familiarity

    def score(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Each row's logits, and its Mahalanobis distance from the training pictures."""
        standard = scoring.standardise(inputs, self.head_input)
        return run_int8(self.head, standard), distances(standard, self.familiarity)


def fit_first_stage(rows: Rows, refer: Floats, ordinary: Floats) -> Stage:
    """The head learns from the int8 trunk, and so makes up for any bias in its rounding.

    `ordinary` rows have no diagnosis. They are only made familiar, as a kind of their own.
    """
    spread = measure_spread(rows.inputs, FEATURES)
    standard = scoring.standardise(rows.inputs, spread)
    head = from_first(lambda: export_head(fit_head(standard, rows.allowed, rows.weights, refer), standard))
    embeddings = np.concatenate([standard, scoring.standardise(ordinary, spread)])[:, : -len(FEATURES)]
    kinds = np.pad(rows.allowed, ((0, len(ordinary)), (0, 0)))
    return Stage(head, spread, fit_familiarity(embeddings, kinds))


def fit_second_stage(name: str, rows: Rows, refer: Floats, seed: int, work_dir: Path) -> tuple[bytes, Stage]:
    """The int8 neck, and the stage that reads it."""
    neck, trained = train_neck(name, rows.inputs, rows.allowed, rows.weights, refer, seed, work_dir)
    some = np.random.default_rng(0).permutation(len(rows.inputs))[:_MOST_FOR_STATISTICS]
    int8_neck = from_first(lambda: export_dynamic(neck, list(rows.inputs[some])))
    embeddings = run_int8(int8_neck, rows.inputs[some], dynamic=True)
    spread = measure_spread(embeddings)
    standard = scoring.standardise(embeddings, spread)
    # The same function as the head that was trained, on standardised inputs.
    head, (mean, deviation) = (
        nn.Linear(*trained.weight.T.shape),
        torch.tensor([spread.mean, spread.deviation]),
    )
    head.load_state_dict({"weight": trained.weight * deviation, "bias": trained(mean)})
    int8_head = from_first(lambda: export_head(head, standard))
    return int8_neck, Stage(int8_head, spread, fit_familiarity(standard, rows.allowed[some]))
