import json
import os
import pty
import subprocess
import sys
import termios

import numpy as np
import psutil
import pytest
from PIL import ExifTags, Image

from lesionscope.camera.drawings import draw
from lesionscope.screening.batch import default_jobs

COMMAND = [sys.executable, "-m", "lesionscope", "screen", "--site", "skin"]
KEYS = {
    "file",
    "site",
    "model",
    "outcome",
    "reason",
    "risk",
    "label",
    "probabilities",
    "measurements",
    "timings_ms",
}


def screen(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def reports(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def save(path, seed=1, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(draw("skin", seed, (320, 240), suspicious=True).rgb).save(path, **options)
    return path


def test_the_default_is_a_table_and_nothing_else(tmp_path):
    run = screen(save(tmp_path / "mole.jpg"))
    header, row = run.stdout.splitlines()
    assert header.split() == ["FILE", "OUTCOME", "RISK", "REASON"]
    assert "mole.jpg" in row and " refer " in row and "%" in row
    assert (run.returncode, run.stderr) == (0, "")


def test_json_is_one_object_a_line_for_each_photo_in_a_folder(tmp_path):
    save(tmp_path / "b.JPG"), save(tmp_path / "inner" / "c.png")
    Image.new("RGB", (300, 300)).save(tmp_path / "a.bmp")
    for clutter in (".DS_Store", "._b.JPG", "Thumbs.db", "notes.txt"):
        (tmp_path / clutter).write_text("x")
    run = screen("--json", tmp_path)
    found = reports(run)
    assert [os.path.relpath(report["file"], tmp_path) for report in found] == [
        "a.bmp",
        "b.JPG",
        "inner/c.png",
    ]
    assert all(set(report) >= KEYS for report in found)
    assert (found[0]["outcome"], found[0]["risk"], found[0]["label"]) == ("retake", None, None)
    assert run.returncode == 0 and "notes.txt" in run.stderr


@pytest.mark.parametrize("as_json", [False, True])
def test_each_bad_file_gets_one_line_and_the_rest_are_screened(tmp_path, as_json):
    good = save(tmp_path / "good.jpg")
    causes = {
        "empty.jpg": "the file is empty",
        "cut.jpg": "the image is cut short",
        "text.png": "not an image",
        "absent.jpg": "no such file",
        "bare": "the folder holds no photos",
    }
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "cut.jpg").write_bytes(good.read_bytes()[:2000])
    (tmp_path / "text.png").write_text("not a picture")
    (tmp_path / "bare").mkdir()
    run = screen(*["--json"] * as_json, *(tmp_path / name for name in causes), good)
    errors = [report["error"] for report in reports(run)[:-1]] if as_json else run.stderr.splitlines()[:-1]
    for error, (name, cause) in zip(errors, causes.items(), strict=True):
        assert f"{name}: {cause}" in error
    assert run.returncode == 1 and "good.jpg" in run.stdout.splitlines()[-1] and "Traceback" not in run.stderr


def test_a_folder_that_may_not_be_read_gets_one_line_and_the_rest_are_screened(tmp_path):
    save(tmp_path / "closed" / "a.jpg"), save(tmp_path / "open" / "b.jpg")
    (tmp_path / "closed").chmod(0)
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    run = subprocess.run([*as_a_user, *COMMAND, "--json", tmp_path], capture_output=True, text=True)
    (tmp_path / "closed").chmod(0o700)
    closed, screened = reports(run)
    assert closed["error"].endswith("closed: the folder may not be read")
    assert run.returncode == 1 and screened["outcome"]


def test_a_mask_has_the_upright_photos_size(tmp_path):
    drawing = draw("skin", 1, (2400, 1800))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(drawing.rgb)).save(tmp_path / "turned.jpg", exif=exif, quality=92)
    assert screen("--masks", tmp_path / "masks", tmp_path / "turned.jpg").returncode == 0
    mask = np.asarray(Image.open(tmp_path / "masks" / "turned.png"))
    assert (mask & drawing.mask).sum() / (mask | drawing.mask).sum() > 0.75


def test_masks_never_overwrite_a_photo_or_each_other(tmp_path):
    photo = save(tmp_path / "a.png")
    before = photo.read_bytes()
    assert "would overwrite" in screen("--masks", tmp_path, tmp_path).stderr
    assert photo.read_bytes() == before
    run = screen("--masks", tmp_path / "masks", photo, save(tmp_path / "a.jpg"))
    assert run.returncode == 1 and "same name" in run.stderr


def test_a_second_run_does_not_screen_the_first_runs_masks(tmp_path):
    save(tmp_path / "a.jpg")
    for _ in range(2):
        assert len(reports(screen("--json", "--masks", tmp_path / "masks", tmp_path))) == 1


def test_answers_reach_the_triage_rule_and_a_misspelt_one_stops_the_run(tmp_path):
    Image.new("RGB", (300, 300)).save(black := tmp_path / "black.png")
    (report,) = reports(screen("--json", "--answer", "neck_lump=yes", black))
    assert (report["outcome"], report["urgent"]) == ("refer", True)
    run = screen("--answer", "bleding=yes", black)
    assert run.returncode != 0 and run.stdout == "" and "unknown answer 'bleding'" in run.stderr


def test_a_missing_model_is_one_line(tmp_path):
    run = screen("--model", "nowhere.zip", save(tmp_path / "a.jpg"))
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "nowhere.zip: no such file" in run.stderr


def test_terminal_codes_in_a_file_name_are_shown_and_not_sent(tmp_path):
    assert r"a\x1b[2J\n.jpg" in screen(save(tmp_path / "a\x1b[2J\n.jpg")).stdout


def test_two_processes_give_what_one_does_in_the_same_order(tmp_path):
    for seed in range(90):
        save(tmp_path / f"{seed}.jpg", seed)
    one, two = (
        [(r["file"], r["risk"]) for r in reports(screen("--json", "--jobs", n, tmp_path))] for n in (1, 2)
    )
    assert one == two and len(one) == 90


def test_a_process_that_is_killed_ends_the_run_with_one_line(tmp_path):
    photo = save(tmp_path / "0.jpg")
    for number in range(1, 2000):
        (tmp_path / f"{number}.jpg").hardlink_to(photo)
    command = [*COMMAND, "--json", "--jobs", "2", tmp_path]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    process.stdout.readline()
    process.children(recursive=True)[-1].kill()
    _, errors = process.communicate()
    assert process.returncode == 1 and errors.count("\n") == 1 and "were not screened" in errors


@pytest.mark.parametrize(("megabytes", "jobs"), [(427, 1), (906, 1), (1846, 3), (7800, 4)])
def test_a_small_pi_gets_fewer_processes_than_it_has_cores(monkeypatch, megabytes, jobs):
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": megabytes * 256, "SC_PAGE_SIZE": 4096}.get)
    assert default_jobs() == jobs


def test_a_terminal_shows_a_progress_bar_for_a_folder(tmp_path):
    save(tmp_path / "a.jpg"), save(tmp_path / "b.jpg")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    run = subprocess.run([*COMMAND, "--json", tmp_path], stdout=subprocess.PIPE, stderr=theirs, text=True)
    assert b"0/2" in os.read(ours, 4096) and len(reports(run)) == 2
    os.close(ours), os.close(theirs)
