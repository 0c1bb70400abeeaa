"""However a photo was saved or named, its result is the same."""

import csv
import json
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from PIL import Image

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.imaging.photo import decode_photo, read_photo
from lesionscope.sites import SITES
from saved_photos import NEARLY_THE_SAME, SAME_PIXELS, STORED, encode, in_mode, turned

SETS = {"skin": "pad_ufes_20", "dermoscopy": "ham10000", "tongue": "oral"}


@pytest.fixture(scope="module")
def screeners():
    return {site: Screener.load(site) for site in SITES}


@pytest.fixture(scope="module")
def clear_cases(screeners, shared_data):
    """For each site, the referred and the cleared photo that lie furthest from the threshold."""
    cases = []
    for site, name in SETS.items():
        with (shared_data / name / "labels.csv").open() as table:
            rows = [row for row in csv.DictReader(table) if row["split"] == "val"]
        pictures = [
            read_photo(shared_data / name / row["image"]).pixels() for row in rows[:: len(rows) // 30]
        ]
        scored = [(screeners[site].screen(rgb), rgb) for rgb in pictures]
        scored = [case for case in scored if case[0].risk is not None and not case[0].spots[0].unfamiliar]
        cases += [(screeners[site], *pick(scored, key=lambda case: case[0].risk)) for pick in (min, max)]
    assert {result.outcome for _, result, _ in cases} == {"refer", "no_warning_signs"}
    return cases


def screen_folder(folder):
    command = [
        sys.executable,
        "-m",
        "lesionscope",
        "screen",
        "--site",
        "skin",
        "--json",
        "--jobs",
        "1",
        folder,
    ]
    run = subprocess.run(command, capture_output=True, text=True)
    return run, {report["file"]: report for report in map(json.loads, run.stdout.splitlines())}


@pytest.mark.parametrize("way", SAME_PIXELS)
def test_the_same_pixels_give_the_very_same_result(screeners, way):
    rgb = draw("skin", 3, (333, 250), suspicious=True).rgb
    expected, found = map(screeners["skin"].screen, (rgb, decode_photo(SAME_PIXELS[way](rgb), "photo")))
    assert expected.risk is not None
    assert (found.outcome, found.risk, found.measurements) == (
        expected.outcome,
        expected.risk,
        expected.measurements,
    )


@pytest.mark.parametrize("way", NEARLY_THE_SAME)
def test_a_recompressed_or_converted_photo_gives_the_same_outcome(clear_cases, way):
    gaps = []
    for screener, expected, rgb in clear_cases:
        photo = decode_photo(NEARLY_THE_SAME[way](rgb), "photo")
        found = screener.screen(photo)
        assert found.outcome == expected.outcome
        assert np.abs((photo.pixels().astype(int) - rgb).mean(axis=(0, 1))).max() < 1.5  # no colour cast
        gaps.append(abs(found.risk - expected.risk))
    assert np.median(gaps) <= 0.05


@pytest.mark.parametrize("size", [(640, 480), (2000, 1500)])
def test_a_progressive_jpeg_gives_the_very_same_result_as_a_plain_one(screeners, size):
    rgb = draw("skin", 3, size).rgb
    plain, progressive = (
        screeners["skin"].screen(decode_photo(encode(rgb, "JPEG", progressive=choice), "photo"))
        for choice in (False, True)
    )
    assert plain.risk is not None and plain.risk == progressive.risk


@pytest.mark.parametrize("orientation", STORED)
def test_a_jpeg_of_up_to_a_megapixel_gives_the_very_same_result_as_its_pixels(screeners, orientation):
    data = turned(draw("skin", 3, (800, 600)).rgb, "JPEG", orientation)
    found = screeners["skin"].screen(decode_photo(data, "photo"))
    assert (
        found.risk is not None
        and found.risk == screeners["skin"].screen(decode_photo(data, "photo").pixels()).risk
    )


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("L", "JPEG"),
        ("RGB", "JPEG"),
        ("CMYK", "JPEG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("RGB", "WEBP"),
        ("RGB", "HEIF"),
    ],
)
def test_a_greyscale_photo_is_sent_back_as_greyscale(screeners, site, mode, kind):
    grey = np.asarray(Image.fromarray(draw(site, 1, (320, 240)).rgb).convert("L"))
    result = screeners[site].screen(decode_photo(in_mode(grey, kind, mode), "photo"))
    assert (result.outcome, result.risk) == ("retake", None) and "greyscale" in result.reason


def test_names_and_litter_in_a_folder_change_nothing(tmp_path):
    jpeg = encode(draw("skin", 3, (320, 240)).rgb, "JPEG")
    names = ["a.jpg", "B.JPG", "c.Jpeg", "d.png", "e.HEIC", "f.gif", "no extension", "g.jpg.bak", "-h.jpg"]
    names += [
        "lunar de Núñez (1).jpg",
        unicodedata.normalize("NFD", "été à 10\u202fh.jpg"),
        "痣.jpg",
        "caf\udce9.jpg",
    ]
    names += ["in a/folder.jpg/i.jpg"]
    litter = [".DS_Store", "._a.jpg", "Thumbs.db", "desktop.ini", "__MACOSX/._B.JPG", ".thumbnails/a.jpg"]
    litter += ["@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg", "$RECYCLE.BIN/a.jpg"]
    for name in names + litter:
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).write_bytes(jpeg)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/j.jpg").write_bytes(jpeg)
    (tmp_path / "photos/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/in a/circle").symlink_to(tmp_path / "photos")
    run, reports = screen_folder(tmp_path / "photos")
    assert set(reports) == {str(tmp_path / "photos" / name) for name in [*names, "linked/j.jpg"]}
    (risk,) = {report["risk"] for report in reports.values()}
    assert risk is not None and (run.returncode, run.stderr) == (0, "")


def test_every_public_sample_file_gets_an_outcome(shared_formats):
    run, reports = screen_folder(shared_formats)
    pictures = {
        str(path)
        for path in shared_formats.glob("*/*")
        if not {"LICENSE", "README"} & set(path.name.split("."))
    }
    assert set(reports) == pictures and len(pictures) > 170
    assert all("outcome" in report for report in reports.values())
    assert run.returncode == 0 and run.stderr.count("\n") == 1  # the licences were passed over
