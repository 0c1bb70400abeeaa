"""Load each site's models afresh from the disk, which runs their self-tests, and time them."""

import time
from pathlib import Path
from statistics import median

from lesionscope.camera.drawings import draw
from lesionscope.causes import N_
from lesionscope.doctor.finding import Finding
from lesionscope.errors import BundleError
from lesionscope.imaging.resize import resize
from lesionscope.models.installed import Installed, read_kiosk_model
from lesionscope.screening.screener import KIOSK_THREADS, Screener
from lesionscope.sites import SITES

FRAME = (2304, 1296)  # Camera Module 3's
RUNS = 9
Times = dict[str, dict[str, float]]  # milliseconds, by model and stage

_TOPIC = N_("Models")


def check_models(data_folder: Path) -> tuple[list[Finding], Times]:
    installed, findings, times = Installed(data_folder), [], {}
    for site in SITES:
        try:
            paths = [installed.path(site, next(iter(installed.versions(site)), None))]
            if second_opinion := installed.second_opinion(site):
                paths.append(installed.path(site, second_opinion))
            for path in paths:
                screener = Screener(read_kiosk_model(path, site), KIOSK_THREADS)
                findings.append(Finding(_TOPIC, "ok", f"{screener.model} passes its self-test"))
                times[screener.model] = _time_stages(screener)
        except BundleError as error:
            advice = N_("Install the model again, or roll back, under Set-up, Models.")
            findings.append(Finding(_TOPIC, "problem", f"{site}: {error}", advice))
    return findings, times


def _time_stages(screener: Screener) -> dict[str, float]:
    # Stretched, since a tongue that is drawn on so wide a canvas is sent back before the classifier.
    frame, runs = resize(draw(screener.site, 1).rgb, *FRAME), []
    for _ in range(RUNS):
        start = time.perf_counter()
        laps = screener.screen(frame).timings_ms
        runs.append(laps | {"total": 1000 * (time.perf_counter() - start)})
    return {stage: round(median(run[stage] for run in runs), 1) for stage in runs[0]}
