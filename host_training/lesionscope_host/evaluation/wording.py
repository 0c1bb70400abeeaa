"""Each figure's title and meaning, for the terminal and the report."""

from lesionscope_host.evaluation.intervals import Figure

MEANINGS = {
    "sensitivity": "Referred, of those that need it",
    "specificity": "No warning signs, of those that need no referral",
    "refer_auc": "The chance that one that needs referral gets a higher risk than one that does not",
    "melanoma_sensitivity": "Referred, of the melanomas",
    "referred_of_undiagnosed": "Referred, of those whose label does not settle the need",
    "ppv": "Need referral, of those referred, at the stated prevalence",
    "npv": "Need none, of those with no warning signs, at the stated prevalence",
    "refer_balanced_accuracy": "The mean of sensitivity and specificity",
    "f1": "Of referral, at this data's own prevalence",
    "mcc": "Correlation of outcome with need, at this data's own prevalence",
    "calibration_error": "The mean gap between the risk given and the share seen",
    "melanoma_auc": "Melanoma against the rest, by its probability",
    "keratosis_auc": "Seborrheic or benign keratosis against the other known classes, by its probability",
    "balanced_accuracy": "The best match is right, as a mean over the classes",
    "retake_rate": "Sent back, of all photos",
    "retake_rate_sick": "Sent back, of those that need referral",
    "retake_rate_well": "Sent back, of those that need none",
    "jaccard": "Overlap of the outline with the given mask",
}
_INITIALS = ("auc", "ppv", "npv", "f1", "mcc")


def title(key: str) -> str:
    return " ".join(word.upper() if word in _INITIALS else word for word in key.split("_"))


def interval(figure: Figure, sign: str = "") -> str:
    return f"({figure['low']:{sign}.3f} to {figure['high']:{sign}.3f})"
