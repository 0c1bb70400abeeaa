"""What the protocols that ask "melanoma or not" share."""

import numpy as np
from sklearn.metrics import confusion_matrix, matthews_corrcoef

from lesionscope.arrays import Floats


def base_rate(sick: Floats) -> str:
    majority = max(sick.mean(), 1 - sick.mean())
    return f"{sick.sum()} show melanoma, so always giving the commoner answer scores {majority:.3f}."


def table_figures(sick: Floats, flagged: Floats) -> dict[str, float]:
    """A figure with nothing to count, such as precision when no photo is flagged, is NaN."""
    cleared, false_alarms, missed, caught = confusion_matrix(sick, flagged, labels=[False, True]).ravel()
    with np.errstate(invalid="ignore"):
        sensitivity, specificity = caught / (caught + missed), cleared / (cleared + false_alarms)
        return {
            "Sensitivity": sensitivity,
            "Specificity": specificity,
            "PPV": caught / (caught + false_alarms),
            "NPV": cleared / (cleared + missed),
            "F1": 2 * caught / (2 * caught + false_alarms + missed),
            "Harmonic mean": 2 * sensitivity * specificity / (sensitivity + specificity),
            "MCC": matthews_corrcoef(sick, flagged),
        }
