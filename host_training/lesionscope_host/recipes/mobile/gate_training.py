"""Train the gate, which tells everyday photos from skin and mouths.

The locator learns this too, but fine-tuning makes it forget all objects except the few that it was shown.
The gate keeps ImageNet's weights as they are and fits only its last layer.
"""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from tqdm import trange

from lesionscope.segmentation.subjects import SUBJECTS
from lesionscope_host.recipes.mobile.fitting import BATCH_SIZE
from lesionscope_host.recipes.mobile.locator_examples import LocatorExamples
from lesionscope_host.recipes.mobile.networks import GateNetwork, as_batch


def train_gate(examples: LocatorExamples, batches: int) -> GateNetwork:
    network, random = GateNetwork().eval(), np.random.default_rng(0)
    parts, is_other = [], []
    for _ in trange(batches, desc="gate", unit="batch", disable=None):
        pictures, _, _, subjects = zip(*(examples(random) for _ in range(BATCH_SIZE)), strict=True)
        with torch.no_grad():
            parts.append(network.describe(as_batch(torch.from_numpy(np.stack(pictures)))).numpy())
        is_other += [SUBJECTS[int(subject)] == "other" for subject in subjects]
    features = np.concatenate(parts)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.1 * features.std()
    # Balanced, because unseen everyday photos differ more from the training ones than unseen skin does.
    fitted = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500).fit(
        (features - mean) / deviation, is_other
    )
    weight = fitted.coef_ / deviation
    network.other.load_state_dict(
        {"weight": torch.tensor(weight), "bias": torch.tensor(fitted.intercept_ - weight @ mean)}
    )
    return network
