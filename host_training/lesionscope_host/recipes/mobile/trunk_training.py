"""Fine-tune the classifier's trunk."""

import torch
from torch import Tensor, nn

from lesionscope_host.recipes.mobile.crop_examples import CropExamples
from lesionscope_host.recipes.mobile.fitting import Job, fit
from lesionscope_host.recipes.mobile.networks import EMBEDDING_SIZE, Trunk, as_batch
from lesionscope_host.recipes.mobile.targets import label_loss

_SMOOTHING = 0.04
_MIXED_SHARE = 0.4  # of the batches
_DRAFT_SIZE = 160  # half the pixels, and half the time


class TrunkWithHead(nn.Module):
    """The head here only drives the trunk's training, and gives the shipped head its starting point."""

    def __init__(self, trunk: Trunk, class_count: int) -> None:
        super().__init__()
        self.trunk, self.dropout = trunk, nn.Dropout(0.15)
        self.head = nn.Linear(EMBEDDING_SIZE, class_count)

    def forward(self, rgb: Tensor) -> Tensor:
        embedding = self.dropout(self.trunk(rgb).float().mean((2, 3)))
        with torch.autocast(embedding.device.type, enabled=False):
            logits: Tensor = self.head(embedding)
        return logits


def train_trunk(trunk: Trunk, examples: CropExamples, job: Job) -> TrunkWithHead:
    torch.manual_seed(job.seed)
    network = TrunkWithHead(trunk, len(examples.targets.classes))
    refer = torch.tensor(examples.targets.refer)

    def loss_of(model: nn.Module, rgb: Tensor, allowed: Tensor) -> Tensor:
        # Mixup (Zhang et al. 2018): each picture is blended with the one before it, and so is its label.
        # The last batches, which only settle the batch norms, must look like real photos.
        mixed = torch.is_grad_enabled() and torch.rand(()) < _MIXED_SHARE and examples.may_be_blended
        blend = float(torch.rand(())) / 2 if mixed else 0.0
        pictures = as_batch(rgb)
        logits = model(pictures.lerp_(as_batch(rgb.roll(1, 0)), blend) if mixed else pictures)
        own, other = (
            label_loss(logits, labels, refer.to(logits.device)).mean()
            for labels in (allowed, allowed.roll(1, 0))
        )
        # Smoothing keeps missed cancers from getting scores so low that no threshold can reach them.
        overconfidence: Tensor = -logits.log_softmax(1).mean()
        return own.lerp(other, blend) + 2 * _SMOOTHING * overconfidence

    fit(network, examples, loss_of, job, examples.at_size(_DRAFT_SIZE))
    return network
