"""Credit and terms of the public data sets, for model cards. Terms are as third parties report them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from lesionscope_host.datasets.samples import Sample

_PUBLIC = {
    "ham10000": ("Tschandl, Rosendahl and Kittler 2018; masks by Tschandl et al. 2020", "CC BY-NC 4.0"),
    "isic2017": ("Codella et al., arXiv:1710.05006", "CC0"),
    "pad_ufes_20": (
        "Pacheco et al. 2020, doi:10.17632/zr7vgbcyr2.1; unofficial masks by students",
        "CC BY 4.0; masks unknown",
    ),
    **dict.fromkeys(
        ("milk10k", "milk10k_skin", "milk10k_dermoscopy"),
        ("MILK study team, MILK10k, ISIC Archive 2025", "CC BY-NC"),
    ),
    "slice3d": ("ISIC 2024, SLICE-3D Permissive; Kurtansky et al. 2024", "CC BY"),
    "isic2024": ("ISIC 2024, SLICE-3D; Kurtansky et al. 2024", "CC BY-NC 4.0; its Permissive part CC BY"),
    "acral": (
        "ISIC Archive: Imperial College London; Hospital Clínic de Barcelona and its Department of "
        "Dermatology; Memorial Sloan Kettering Cancer Center; Hospital Italiano de Buenos Aires; The "
        "University of Queensland Diamantina Institute, Dermatology Research Centre",
        "per photo: CC BY, CC BY-NC or CC0",
    ),
    "ph2": ("Mendonça et al. 2013, the ADDI project", "the publisher's; it may not be passed on"),
    "waterloo": ("University of Waterloo VIP Lab, from DermIS and DermQuest", "unknown"),
    "oral": (
        "Chandrashekar et al. 2021, doi:10.17632/mhjyrn35p4.2; Rashid et al. 2024; two Kaggle collections",
        "the first CC BY 4.0; the rest unknown or reserved",
    ),
    "tongue_masks": ("BioHit 2014; TonguExpert 2024", "unknown"),
    "other": ("COCO and ImageNet samples", "per file, or unknown"),
}
_SITES = {
    "dermoscopy": r"ham10000|isic(201\d|2020)?|ph2|milk10k_dermoscopy|acral",
    "skin": r"pad_ufes_20|waterloo|milk10k_skin|slice3d|isic2024",
    "tongue": r"oral|tongue_masks",
}


def site_of(dataset: str) -> str | None:
    """The site of a public data set."""
    return next((site for site, names in _SITES.items() if re.fullmatch(names, dataset)), None)


def describe(samples: Sequence[Sample]) -> list[dict[str, Any]]:
    """One entry for each data set: whose it is, and how many photos of each label were used."""
    entries = []
    for name in dict.fromkeys(sample.dataset for sample in samples):
        credit, terms = _PUBLIC.get(name, ("supplied by whoever trained this bundle", "not stated"))
        counts = Counter(sample.label for sample in samples if sample.dataset == name)
        entries.append(
            {"name": name, "credit": credit, "terms": terms, "photos": dict(sorted(counts.items()))}
        )
    return entries
