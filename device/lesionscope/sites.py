"""What can be screened, and the classes of each site."""

from lesionscope.errors import LesionscopeError

CLASSES = {
    "skin": (
        "actinic_keratosis",
        "basal_cell_carcinoma",
        "melanoma",
        "nevus",
        "seborrheic_keratosis",
        "squamous_cell_carcinoma",
    ),
    "dermoscopy": (
        "actinic_keratosis",
        "basal_cell_carcinoma",
        "benign_keratosis",
        "dermatofibroma",
        "melanoma",
        "nevus",
        "vascular_lesion",
    ),
    "tongue": ("abnormal", "normal"),
}
SITES = tuple(CLASSES)
NEEDS_REFERRAL = frozenset(
    {"abnormal", "actinic_keratosis", "basal_cell_carcinoma", "melanoma", "squamous_cell_carcinoma"}
)


def referral_classes(site: str) -> tuple[str, ...]:
    return tuple(name for name in CLASSES[site] if name in NEEDS_REFERRAL)


def check_site(site: str) -> None:
    if site not in SITES:
        raise LesionscopeError(f"unknown site {site!r}; choose from {', '.join(SITES)}")
