"""A new site is one module and a bundle."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

import lesionscope
from lesionscope.camera.drawings import draw
from lesionscope.models.bundle import find_bundle, read_bundle
from lesionscope.sites import SITES
from oversized import rewritten

MODULE = """
from lesionscope.causes import Cause
from lesionscope.sites.site import OTHER, Mistake, Question, Site, View

SITE = Site(
    name="scalp",
    title="Scalp",
    position=4,
    classes=("melanoma", "not_melanoma"),
    refer_classes=("melanoma",),
    essential_classes=("melanoma",),
    diagnoses={"melanoma": "Melanoma"},
    views={"": View("", "Part the hair.")},
    regions={"crown": "Crown"},
    questions=(Question("hair_falls_out", "Is hair falling out there?"),),
    groups=(),
    has_spots=True,
    outline="lesion",
    mistakes=(Mistake((OTHER,), "other", Cause.NOT_SKIN),),
    cleared=Cause.LOW_RISK,
    drawing="mole",
)
"""


def test_a_fourth_site_screens_while_the_shipped_bundles_still_load(tmp_path):
    package = shutil.copytree(Path(lesionscope.__file__).parent, tmp_path / "lesionscope")
    (package / "sites/scalp.py").write_text(MODULE)
    rewritten(
        package / "models/shipped/mobile-scalp.zip",
        lambda manifest: manifest.update(site="scalp", recipe="mobile"),
        source=find_bundle("skin", "abcd"),
    )

    def screen(site, drawn, *options):
        Image.fromarray(draw(drawn, 3, suspicious=True).rgb).save(tmp_path / "photo.png")
        command = [
            sys.executable,
            "-m",
            "lesionscope",
            "screen",
            "--site",
            site,
            "--json",
            *options,
            "photo.png",
        ]
        return json.loads(
            subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."})
        )

    report = screen("scalp", "skin", "--answer", "hair_falls_out=yes")
    assert (report["site"], report["cause"]) == ("scalp", "warning_sign")
    assert 0 < report["risk"] < 1 and "looked only for" not in report["reason"]
    for site in SITES:
        report = screen(site, site)
        assert (report["model"], report["outcome"]) == (read_bundle(find_bundle(site, None)).version, "refer")


def test_no_code_outside_the_sites_compares_a_sites_name():
    package, names = Path(lesionscope.__file__).parent, "|".join(SITES)
    comparing = re.compile(rf"""site\w*\s*(==|!=|(not )?in)\s*\(?["']({names})["']""")
    files = [*package.rglob("*.py"), *package.rglob("*.html")]
    assert [path.name for path in files if comparing.search(path.read_text())] == []
