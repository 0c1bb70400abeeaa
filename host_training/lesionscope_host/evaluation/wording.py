"""Each figure's title and meaning, for the terminal and the report."""

from typing import Any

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


def in_short(findings: dict[str, Any]) -> list[str]:
    """Three sentences for someone who reads no further."""
    figures = findings["overall"]

    def share(key: str, verb: str, of: str) -> str:
        if key not in figures:
            return f"How often it {verb} {of} cannot be told from this data."
        value, low, high = (round(100 * figures[key][part]) for part in ("value", "low", "high"))
        return f"It {verb} {value}% of the {figures[key]['n']} {of} (probably {low}% to {high}%)."

    caught = share("sensitivity", "referred", "usable photos that needed referral")
    cleared = share("specificity", "cleared", "usable photos that needed none")
    if findings["withheld"]:
        cleared = "Its specificity cannot be had here, because nearly only referred people have a diagnosis."
    return [caught, cleared, share("retake_rate", "sent back", "photos that it saw")]


def interval(figure: Figure, sign: str = "") -> str:
    return f"({figure['low']:{sign}.3f} to {figure['high']:{sign}.3f})"
