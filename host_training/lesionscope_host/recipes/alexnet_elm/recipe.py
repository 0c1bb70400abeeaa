"""Train an `alexnet-elm` bundle."""

from dataclasses import replace
from functools import partial

from torch import nn

from lesionscope.models.bundle import Bundle
from lesionscope.models.manifest import Method
from lesionscope_host.datasets.fingerprints import fingerprint
from lesionscope_host.datasets.provenance import describe
from lesionscope_host.methods.design import MELANOMA_OR_NOT, Design, HeadExamples, with_class
from lesionscope_host.methods.layers import dense, two_logits
from lesionscope_host.methods.training import train_method
from lesionscope_host.recipes import Request
from lesionscope_host.recipes.alexnet_elm.elm import fit_elm
from lesionscope_host.recipes.alexnet_elm.grasshopper import improved_grasshopper
from lesionscope_host.recipes.alexnet_elm.protocol import reproduce
from lesionscope_host.recipes.alexnet_elm.starts import first_weights, set_aside_ham10000, trunk_fitter

__all__ = ["DATASETS", "SITE", "TAKES_WEIGHTS", "reproduce", "train"]

SITE = "dermoscopy"
DATASETS = ("isic2017", "ham10000")
TAKES_WEIGHTS = True
# A least-squares score near the base rate moves about this much less than the log-odds that it stands for.
_SCORE_TO_LOG_ODDS = 3.0


def train(request: Request) -> Bundle:
    task, pretraining = set_aside_ham10000(request.samples)
    start = first_weights(request.whole_network, request.weights, request.seed)
    width = "from ImageNet" if request.whole_network or request.weights else "at half width"
    learnt_from = [*with_class(task, MELANOMA_OR_NOT), *pretraining]
    design = Design(
        recipe="alexnet-elm",
        network=f"AlexNet's convolutions {width}, with batch norms, under an extreme learning machine",
        method=Method(name="alexnet-elm", parameters={}),
        classes=MELANOMA_OR_NOT,
        fit_trunk=trunk_fitter(start, pretraining, request.epochs, request.seed, request.work_dir),
        fit_head=partial(_fit_head, request.seed),
        card={"data": describe(learnt_from), "trained_on": fingerprint(learnt_from)},
    )
    return train_method(replace(request, samples=task), design)


def _fit_head(seed: int, examples: HeadExamples) -> nn.Module:
    elm = fit_elm(examples.standard, examples.labels == 0, improved_grasshopper, seed)
    output = elm.output * _SCORE_TO_LOG_ODDS
    # The machine's units are sigmoids less a half, which the bias makes up for.
    top = two_logits(output[:-1], output[-1] - output[:-1].sum() / 2)
    return nn.Sequential(dense(elm.hidden[:-1], elm.hidden[-1]), nn.Sigmoid(), top)
