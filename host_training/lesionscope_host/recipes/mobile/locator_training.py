"""Train the locator: one network that outlines the subject and says what the photo shows."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lesionscope_host.recipes.mobile.fitting import Job, fit
from lesionscope_host.recipes.mobile.locator_examples import LocatorExamples
from lesionscope_host.recipes.mobile.networks import LocatorNetwork, as_batch


def train_locator(examples: LocatorExamples, job: Job) -> LocatorNetwork:
    torch.manual_seed(job.seed)
    network = LocatorNetwork()

    def loss_of(model: nn.Module, rgb: Tensor, outlines: Tensor, known: Tensor, subjects: Tensor) -> Tensor:
        outline_logits, subject_logits = model(as_batch(rgb))
        logits = functional.interpolate(
            outline_logits.float(), outlines.shape[2:], mode="bilinear"
        ).contiguous()
        pixel_loss = functional.binary_cross_entropy_with_logits(logits, outlines, reduction="none")
        # The Jaccard term makes a small lesion count as much as a large one.
        chances = logits.sigmoid()
        overlap = (chances * outlines).sum((2, 3))
        jaccard = (overlap + 1) / ((chances + outlines).sum((2, 3)) - overlap + 1)
        outline_loss = ((pixel_loss.mean((2, 3)) + 1 - jaccard) * known).sum() / known.sum().clamp(min=1)
        return outline_loss + 0.4 * functional.cross_entropy(subject_logits, subjects, label_smoothing=0.01)

    fit(network, examples, loss_of, job)
    return network
