"""The report's plots, as SVG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lesionscope_host.evaluation import intervals
from lesionscope_host.evaluation.metrics import Trial, Truth, assessed, groups_of, risk_bins
from lesionscope_host.evaluation.study import Study

_BLUE, _ORANGE, _GREY = "#0b5cad", "#b85c00", "#777777"
_OUTCOMES = ("refer", "no_warning_signs", "retake")
_MOST_CLASSES = 20


class Plot(NamedTuple):
    title: str
    caption: str
    svg: bytes


def draw_plots(study: Study) -> Iterator[Plot]:
    findings = study.findings
    if "refer_auc" in findings["overall"]:
        axes = _unit_square("1 - specificity", "Sensitivity")
        _add_roc(axes, study.trials, study.truth, findings["model"], _BLUE)
        caption = (
            "Every threshold on the risk. The dot is the bundle's own outcomes, unfamiliar photos included."
        )
        yield Plot("ROC curve", caption, _svg(axes))
        caption = "Photos in ten bands of risk, with 95% intervals and the number in each band."
        yield Plot("Calibration", caption, _svg(_calibration(study.trials, study.truth)))
    if findings["comparison"] and "refer_auc" in findings["comparison"]["changes"]:
        axes = _unit_square("1 - specificity", "Sensitivity")
        both = [pair for pair in study.pairs if len(assessed(pair)) == len(pair)]
        _add_roc(axes, [pair.old for pair in both], study.truth, findings["comparison"]["against"], _ORANGE)
        _add_roc(axes, [pair.new for pair in both], study.truth, findings["model"], _BLUE)
        yield Plot("Both bundles", "ROC curves on the photos of the comparison.", _svg(axes))
    caption = "Photos by their label and the outcome. Darker is a larger share of the row."
    yield Plot("Confusion: outcomes", caption, _svg(_table(findings["outcomes"], _OUTCOMES, "Outcome")))
    if findings["best_matches"] and len(study.truth.classes) <= _MOST_CLASSES:
        axes = _table(findings["best_matches"], study.truth.classes, "Best match")
        yield Plot("Confusion: classes", "The best match plays no part in the outcome.", _svg(axes))


def _unit_square(across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.6, 4.2), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color=_GREY)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.08))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _add_roc(axes: Axes, trials: Sequence[Trial], truth: Truth, name: str, colour: str) -> None:
    kinds = [truth.having(need, assessed(trials)) for need in (False, True)]
    thresholds = np.unique([trial.risk for kind in kinds for trial in kind] + [np.inf])
    across, up = (1 - np.searchsorted(sorted(t.risk for t in kind), thresholds) / len(kind) for kind in kinds)
    axes.plot(across, up, color=colour, label=name)
    axes.plot(*(np.mean([trial.outcome == "refer" for trial in kind]) for kind in kinds), "o", color=colour)
    axes.legend(loc="lower right", frameon=False)


def _calibration(trials: Sequence[Trial], truth: Truth) -> Axes:
    axes = _unit_square("Risk given", "Share that needed referral")
    known = [trial for trial in assessed(trials) if truth.is_sick(trial) is not None]
    bins = risk_bins(np.array([trial.risk for trial in known]))
    for number in np.unique(bins):
        band = [trial for trial, its_bin in zip(known, bins, strict=True) if its_bin == number]
        seen = intervals.share([bool(truth.is_sick(trial)) for trial in band], groups_of(band))
        risk = float(np.mean([trial.risk for trial in band]))
        axes.vlines(risk, seen["low"], seen["high"], color=_BLUE, linewidth=1)
        axes.plot(risk, seen["value"], "o", color=_BLUE)
        axes.text(risk, seen["high"] + 0.02, str(len(band)), ha="center", fontsize=8)
    return axes


def _table(rows: Mapping[str, Mapping[str, int]], columns: Sequence[str], title: str) -> Axes:
    counts = np.array([[row.get(column, 0) for column in columns] for row in rows.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes = Figure(figsize=(4.6, max(4.2, 1.5 + 0.3 * len(rows))), layout="constrained").subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=colour, fontsize=8)
    # A label is a user's text, so dollar signs in it must not be read as mathematics.
    style: dict[str, Any] = {"fontsize": 8, "parse_math": False}
    axes.set_xticks(np.arange(len(columns)) + 0.5, _short(columns), rotation=40, ha="right", **style)
    axes.set_yticks(np.arange(len(rows)) + 0.5, _short(list(rows)), **style)
    axes.set(xlabel=title, ylabel="Label", ylim=(len(rows), 0))
    return axes


def _short(names: Sequence[str]) -> list[str]:
    return ["".join(filter(str.isprintable, name.replace("_", " ")))[:26] for name in names]


def _svg(axes: Axes) -> bytes:
    drawn = io.BytesIO()
    # Text stays text, so that the browser's fonts can show labels in any script.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        cast(Figure, axes.figure).savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
