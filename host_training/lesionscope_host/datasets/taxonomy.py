"""What a data set's label says about a site's classes, and about referral."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from lesionscope.sites import NEEDS_REFERRAL, SITES
from lesionscope_host.datasets.samples import DataError, Sample, plain_name

NOT_A_SUBJECT = "other"
UNDIAGNOSED = ("tongue", "lesion")  # outlined perhaps, but with no diagnosis
NO_CLASS = (NOT_A_SUBJECT, *UNDIAGNOSED)
NOT_MELANOMA = "not_melanoma"
INDETERMINATE = "indeterminate"  # a pathologist could not say
KNOWN_REFERRALS = NEEDS_REFERRAL | {"other_malignant"}
# Sites that look for melanoma see the same lesions, so each knows the others' classes.
_SKIN_LABELS = frozenset(
    {name for site in SITES.values() if "melanoma" in site.classes for name in site.classes}
    | {NOT_MELANOMA, "other_benign", "other_malignant"}
)
_HARMLESS = {name for site in SITES.values() for name in (*site.classes, "other_benign")} - KNOWN_REFERRALS
_BROADER = {"seborrheic_keratosis": "benign_keratosis"}
_OTHER_NAMES = {
    "": (
        "unknown",
        "unk",
        "unlabelled",
        "unlabeled",
        "n/a",
        "#n/a",
        "na",
        "nan",
        "null",
        "?",
        "n.a",
        "not_known",
    ),
    "actinic_keratosis": ("akiec", "ack", "ak", "actinic_keratoses"),
    "basal_cell_carcinoma": ("bcc",),
    "benign_keratosis": ("bkl", "pigmented_benign_keratosis", "benign_keratosis_like_lesions"),
    "dermatofibroma": ("df",),
    "melanoma": ("mel", "melanomas"),
    "nevus": ("nv", "nev", "nevi", "naevus", "naevi", "melanocytic_nevus", "melanocytic_nevi"),
    NOT_MELANOMA: ("notmelanoma", "non_melanoma"),
    "seborrheic_keratosis": ("sek", "seborrhoeic_keratosis"),
    "squamous_cell_carcinoma": ("scc",),
    "vascular_lesion": ("vasc", "vascular_lesions"),
}
_SPELLINGS = {other: label for label, others in _OTHER_NAMES.items() for other in others}


@lru_cache(maxsize=1000)
def label_named(typed: str) -> str:
    """The label in this project's spelling; empty where the text says that there is none."""
    name = plain_name(typed).rstrip(".")
    return _SPELLINGS.get(name, name)


def more_exact(first: str, second: str) -> str | None:
    """Of two labels for one photo, the one that says more. None if they cannot both be true."""
    vague = [
        NOT_MELANOMA,
        "benign",
        "malignant",
        "other_benign",
        "other_malignant",
        INDETERMINATE,
        *_BROADER.values(),
    ]
    broad, exact = sorted((first, second), key=lambda label: (*vague, label).index(label))
    cancers = (KNOWN_REFERRALS & _SKIN_LABELS | {"malignant"}) - {"actinic_keratosis"}
    excluded = {
        NOT_MELANOMA: {"melanoma"},
        INDETERMINATE: set(),
        **dict.fromkeys(("benign", "other_benign"), cancers),
        **dict.fromkeys(("malignant", "other_malignant"), _HARMLESS),
    }
    return exact if _BROADER.get(exact) == broad or exact not in excluded.get(broad, {exact}) else None


def known_labels(site: str) -> frozenset[str]:
    """The diagnoses whose need for referral the user does not have to state."""
    classes = SITES[site].classes
    return _SKIN_LABELS if "melanoma" in classes else frozenset({*classes, *SITES[site].broader})


def possible_classes(label: str, classes: tuple[str, ...]) -> tuple[str, ...]:
    """The classes that a photo with this label could belong to; none if the label is foreign to them."""
    if label == NOT_MELANOMA:
        return tuple(name for name in classes if name != "melanoma") if "melanoma" in classes else ()
    return tuple(name for name in (label, _BROADER.get(label)) if name in classes)[:1]


def needs_referral(
    label: str, classes: tuple[str, ...], refer: Collection[str] = KNOWN_REFERRALS
) -> bool | None:
    """None where the label does not settle it: `not_melanoma` may still be a carcinoma.

    The label must have passed `check_labels`, so that its absence from `refer` was someone's decision.
    """
    if label in refer:
        return True
    if label in NO_CLASS:
        return None
    verdicts = {name in refer for name in possible_classes(label, classes)}
    if label == NOT_MELANOMA and len(verdicts) != 1:
        return None
    return any(verdicts)


def check_labels(samples: Sequence[Sample], allowed: Collection[str], site: str) -> None:
    """`allowed` are the further labels whose need for referral has been stated."""
    understood = {*known_labels(site), *NO_CLASS, *allowed}
    unknown = Counter(sample.label for sample in samples if sample.label not in understood)
    if unknown:
        named = ", ".join(f"{label!r} ({count})" for label, count in unknown.most_common(20))
        raise DataError(
            f"these labels are not classes of the {site} site: {named}. "
            "Correct them, or say whether each needs referral with --refer NAME or --no-refer NAME"
        )


def classes_to_learn(
    samples: Sequence[Sample], site: str, refer: Collection[str] = KNOWN_REFERRALS
) -> tuple[str, ...]:
    """The site's classes that the photos have examples of, then their other diagnoses in order of name."""
    labels = {sample.label for sample in samples} - set(NO_CLASS)
    named = {
        (possible_classes(label, SITES[site].classes) or (label,))[0] for label in labels - {NOT_MELANOMA}
    }
    classes = (
        *(name for name in SITES[site].classes if name in named),
        *sorted(named - set(SITES[site].classes)),
    )
    if NOT_MELANOMA in labels and classes == ("melanoma",):
        classes += (NOT_MELANOMA,)
    if len({name in refer for name in classes}) < 2:
        raise DataError("the training photos must include both some that need referral and some that do not")
    return classes
