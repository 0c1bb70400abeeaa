"""Choose the photos to evaluate on, and tell which of them a bundle has already learnt from."""

from collections.abc import Sequence

from lesionscope import Screener
from lesionscope_host.datasets.fingerprints import recorded_in
from lesionscope_host.datasets.loading import Loaded
from lesionscope_host.datasets.samples import DataError, Sample


def groups_seen(screener: Screener, samples: Sequence[Sample]) -> set[str] | None:
    """The groups with a photo that it trained or was calibrated on; None if its card does not say."""
    if not screener.manifest.card.get("trained_on"):
        return None
    recorded = recorded_in(screener.manifest.card["trained_on"], samples)
    return {sample.group for sample, known in zip(samples, recorded, strict=True) if known}


def select(loaded: Loaded, split: str, seen: set[str]) -> tuple[list[Sample], dict[str, str]]:
    """The photos, and the split that was taken from each data set.

    `auto` takes the test split, but the whole of a data set that names no splits and was not learnt from.
    """
    whole = loaded.without_splits - {sample.dataset for sample in loaded.samples if sample.group in seen}
    splits = {
        name: split if split != "auto" else "all" if name in whole else "test"
        for name in dict.fromkeys(sample.dataset for sample in loaded.samples)
    }
    samples = [sample for sample in loaded.samples if splits[sample.dataset] in ("all", sample.split)]
    if not samples:
        wanted = "test" if split == "auto" else split
        raise DataError(f"the data has no photos in the {wanted} split; choose another with --split")
    return samples, splits
