"""Fine-tune the classifier's trunk."""

import torch
from torch import Tensor, nn

from lesionscope_host.recipes.mobile.crop_examples import CropExamples
from lesionscope_host.recipes.mobile.fitting import Job, fit
from lesionscope_host.recipes.mobile.networks import EMBEDDING_SIZE, Trunk, as_batch
from lesionscope_host.recipes.mobile.targets import label_loss

_SMOOTHING = 0.04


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
        logits = model(as_batch(rgb))
        # Smoothing keeps missed cancers from getting scores so low that no threshold can reach them.
        overconfidence: Tensor = -logits.log_softmax(1).mean()
        return label_loss(logits, allowed, refer.to(logits.device)).mean() + 2 * _SMOOTHING * overconfidence

    fit(network, examples, loss_of, job)
    return network
