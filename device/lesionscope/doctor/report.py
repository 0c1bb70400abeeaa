"""All the checks together."""

from dataclasses import dataclass
from pathlib import Path

from lesionscope.doctor import machine, storage
from lesionscope.doctor.finding import Finding
from lesionscope.doctor.models import Times, check_models
from lesionscope.doctor.photos import check_photos
from lesionscope.records.clock_note import read_note


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    timings_ms: Times

    @property
    def stages(self) -> list[str]:
        stages = dict.fromkeys(stage for laps in self.timings_ms.values() for stage in laps)
        return sorted(stages, key=lambda stage: stage == "total")


def examine(data_folder: Path, camera: Finding, photo_seconds: float = float("inf")) -> Report:
    records, last_record = storage.check_records(data_folder)
    models, times = check_models(data_folder)
    clock = read_note(data_folder)
    findings = [
        camera,
        machine.check_runtime(),
        *models,
        storage.check_disk(data_folder),
        records,
        *check_photos(data_folder, photo_seconds),
        storage.check_backup(data_folder),
        machine.check_swap(),
        machine.check_clock(last_record, bool(clock and clock.believed)),
        # After the timing, which is a load that a weak supply or poor cooling gives way under.
        machine.check_temperature(),
        machine.check_power(),
    ]
    return Report(findings, times)
