"""What a data set's label says about a site's classes."""

from collections.abc import Collection, Sequence

from lesionscope.sites import CLASSES, NEEDS_REFERRAL
from lesionscope_host.datasets.labels import DataError, Sample

NOT_A_SUBJECT = "other"
UNDIAGNOSED = ("tongue", "lesion")  # outlined perhaps, but with no diagnosis
NOT_MELANOMA = "not_melanoma"
_BROADER = {"seborrheic_keratosis": "benign_keratosis"}


def possible_classes(label: str, classes: tuple[str, ...]) -> tuple[str, ...]:
    """The classes that a photo with this label could belong to; none if the label is foreign to them."""
    if label == NOT_MELANOMA:
        return tuple(name for name in classes if name != "melanoma") if "melanoma" in classes else ()
    return tuple(name for name in (label, _BROADER.get(label)) if name in classes)[:1]


def needs_referral(label: str, classes: tuple[str, ...]) -> bool | None:
    """None where the label does not settle it: `not_melanoma` may still be a carcinoma."""
    if label in NEEDS_REFERRAL:
        return True
    verdicts = {name in NEEDS_REFERRAL for name in possible_classes(label, classes)}
    if not verdicts and any(label in names for names in CLASSES.values()):
        return False
    return verdicts.pop() if len(verdicts) == 1 else None


def check_labels(samples: Sequence[Sample], allowed: Collection[str], site: str) -> None:
    for sample in samples:
        known = sample.label in (*allowed, NOT_A_SUBJECT, *UNDIAGNOSED)
        if not known and not possible_classes(sample.label, CLASSES[site]):
            raise DataError(
                f"{sample.dataset}: {sample.image.name} is labelled {sample.label!r}, "
                f"which is not a class of the {site} site ({', '.join(CLASSES[site])})"
            )


def classes_to_learn(samples: Sequence[Sample], site: str) -> tuple[str, ...]:
    """The site's classes that the photos have examples of."""
    labels = {sample.label for sample in samples}
    named = {name for label in labels - {NOT_MELANOMA} for name in possible_classes(label, CLASSES[site])}
    classes = tuple(name for name in CLASSES[site] if name in named)
    if NOT_MELANOMA in labels and classes == ("melanoma",):
        classes += (NOT_MELANOMA,)
    if len({name in NEEDS_REFERRAL for name in classes}) < 2:
        raise DataError("the training photos must include both some that need referral and some that do not")
    return classes
