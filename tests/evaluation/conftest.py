from pathlib import Path

import pytest

from lesionscope_host.datasets.samples import Sample
from lesionscope_host.evaluation.metrics import Trial


@pytest.fixture(scope="session")
def trial():
    def make(number, label, outcome, risk=None, *, best="nevus", dataset="set", group=None, **columns):
        risk = float(outcome == "refer") if risk is None else risk
        sample = Sample(dataset, Path(f"{number}.jpg"), label, group or f"g{number}", "test", columns=columns)
        return Trial(
            sample, outcome, risk, best, {"melanoma": risk, "seborrheic_keratosis": 0, "benign_keratosis": 0}
        )

    return make
