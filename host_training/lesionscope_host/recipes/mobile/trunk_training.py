"""Fine-tune the classifier's trunk."""

import torch
from torch import Tensor, nn

from lesionscope_host.recipes.mobile.fitting import Job, fit
from lesionscope_host.recipes.mobile.lessons import Replay
from lesionscope_host.recipes.mobile.networks import EMBEDDING_SIZE, Trunk, as_batch
from lesionscope_host.recipes.mobile.targets import label_loss
from lesionscope_host.recipes.mobile.teacher import GRID, TEACHER_WIDTH, pool_cells

_SMOOTHING = 0.04
_MIXED_SHARE = 0.4  # of the batches
_IMITATION = 2.0  # the weight of each of its two parts, beside the label's loss
_DRAFT_SIZE = 160  # half the pixels, and half the time
_DRAFT_FROM_STEPS = 4000


class TrunkWithHead(nn.Module):
    """Logits, and a guess at the teacher's description.

    The head here only drives the trunk's training, and gives the shipped head its starting point.
    """

    def __init__(self, trunk: Trunk, class_count: int) -> None:
        super().__init__()
        self.trunk, self.dropout = trunk, nn.Dropout(0.15)
        self.head = nn.Linear(EMBEDDING_SIZE, class_count)
        self.whole, self.cell = (nn.Linear(trunk.backbone.widths[-1], TEACHER_WIDTH) for _ in range(2))

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.trunk.backbone(rgb)[-1]
        cells = maps.flatten(2).mT
        guess = torch.cat([self.whole(cells.mean(1, keepdim=True)), self.cell(cells)], 1)
        embedding = self.dropout(self.trunk.embed(maps).float().mean((2, 3)))
        with torch.autocast(embedding.device.type, enabled=False):
            return self.head(embedding), guess.float()


def train_trunk(trunk: Trunk, examples: Replay, job: Job) -> TrunkWithHead:
    torch.manual_seed(job.seed)
    targets = examples.fresh.targets
    network = TrunkWithHead(trunk, len(targets.classes))
    refer = torch.tensor(targets.refer)
    # With mouths blended, the threshold fell and twice as many ordinary tongues were referred.
    mixed_share = 0 if examples.fresh.shows_mouths else _MIXED_SHARE

    def loss_of(model: nn.Module, rgb: Tensor, allowed: Tensor, described: Tensor) -> Tensor:
        # Mixup (Zhang et al. 2018): each picture is blended with the one before it, and so is its label.
        # The last batches, which only settle the batch norms, must look like real photos.
        mixed = torch.is_grad_enabled() and torch.rand(()) < mixed_share
        blend = float(torch.rand(())) / 2 if mixed else 0.0
        pictures = as_batch(rgb)
        if mixed:
            pictures.lerp_(as_batch(rgb.roll(1, 0)), blend)
            described = described.lerp(described.roll(1, 0), blend)
        logits, guess = model(pictures)
        own, other = (
            label_loss(logits, labels, refer.to(logits.device)).mean()
            for labels in (allowed, allowed.roll(1, 0))
        )
        # Smoothing keeps missed cancers from getting scores so low that no threshold can reach them.
        overconfidence: Tensor = -logits.log_softmax(1).mean()
        return own.lerp(other, blend) + 2 * _SMOOTHING * overconfidence + _IMITATION * _gap(guess, described)

    drafts = examples.at_size(_DRAFT_SIZE) if job.steps >= _DRAFT_FROM_STEPS else None
    fit(network, examples, loss_of, job, drafts)
    return network


def _gap(guess: Tensor, described: Tensor) -> Tensor:
    """The mean squared error on the whole, plus that on the cells. Undescribed pictures add nothing."""
    known = ~described[:, 0, 0].isnan()
    guess, described = guess[known], described[known]
    cells = pool_cells(described[:, 1:], GRID, round((guess.shape[1] - 1) ** 0.5))
    errors = (guess[:, :1] - described[:, :1], guess[:, 1:] - cells)
    return torch.stack([error.square().mean((1, 2)).sum() for error in errors]).sum() / len(known)
