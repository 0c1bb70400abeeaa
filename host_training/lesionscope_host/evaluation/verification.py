"""Verification bias: in a kiosk's records, nearly only the people whom it referred have a diagnosis."""

from collections.abc import Sequence
from typing import Any

from lesionscope_host.datasets.exports import EXPORT_MARKER
from lesionscope_host.datasets.samples import Sample

_MARKERS = ("pulled.json", EXPORT_MARKER)  # beside the folders of the sites
# Each of these needs a fair sample of the people who need no referral.
_BIASED = ("specificity", "ppv", "npv", "refer_balanced_accuracy", "f1", "mcc", "calibration_error")


def withhold_biased(findings: dict[str, Any], samples: Sequence[Sample]) -> None:
    """Takes out of the findings what a kiosk's records cannot give, and says so."""
    homes = {(sample.dataset, sample.image.parent.parent.parent) for sample in samples}
    from_kiosks = {name for name, home in homes if any((home / marker).exists() for marker in _MARKERS)}
    if not from_kiosks:
        return
    mixed = [
        findings["overall"],
        *(one for trait in findings["subgroups"].values() for one in trait.values()),
    ]
    for figures in (*mixed, *(findings["results"][name] for name in from_kiosks)):
        for name in _BIASED:
            figures.pop(name, None)
    findings["withheld"] = list(_BIASED)
    findings["warnings"].insert(
        0,
        f"The specificity and the predictive values cannot be had from {', '.join(sorted(from_kiosks))}: "
        "in a kiosk's records nearly only referred people have a diagnosis. For the same reason the "
        "sensitivity is probably too high, and a comparison understates the kiosk's own model's specificity. "
        "`lesionscope-host report` gives the misses among a random sample of cleared people.",
    )
