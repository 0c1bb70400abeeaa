"""Good and bad bundles, made from the shipped ones."""

import json
import zipfile
from copy import replace

from lesionscope.models.bundle import HEAD, MANIFEST, find_bundle, read_bundle, write_bundle


def shipped_version(site="skin"):
    return read_bundle(find_bundle(site, None)).version


def variant(path, threshold=0.001, site="skin"):
    """Writes a working bundle of another version, and returns that version."""
    bundle = read_bundle(find_bundle(site, None))
    classifier = replace(bundle.manifest.classifier, threshold=threshold)
    bundle = replace(bundle, manifest=replace(bundle.manifest, classifier=classifier))
    write_bundle(bundle, path)
    return bundle.version


def _rewritten(change):
    def write(path):
        with zipfile.ZipFile(find_bundle("skin", None)) as shipped:
            members = {name: shipped.read(name) for name in shipped.namelist()}
        change(members, manifest := json.loads(members[MANIFEST]))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in (members | {MANIFEST: json.dumps(manifest)}).items():
                archive.writestr(name, data)

    return write


def _flipped(path):
    data = bytearray(find_bundle("skin", None).read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


def _wrong_self_test(members, manifest):
    expected = manifest["self_test"]["class_probabilities"]
    manifest["self_test"]["class_probabilities"] = [float(chance < 0.5) for chance in expected]


# What is wrong: how to write such a skin bundle, and what the error must say.
BAD_BUNDLES = {
    "damaged": (_flipped, "damaged"),
    "cut short": (lambda path: path.write_bytes(find_bundle("skin", None).read_bytes()[:-500]), "cut short"),
    "altered": (_rewritten(lambda members, _: members.update({HEAD: b"other"})), "checksum"),
    "oversized": (lambda path: path.write_bytes(bytes(64_000_001)), "64 MB"),
    "oversized unpacked": (_rewritten(lambda members, _: members.update(pad=bytes(64_000_000))), "64 MB"),
    "wrong site": (lambda path: variant(path, site="dermoscopy"), "for dermoscopy, not skin"),
    "newer format": (
        _rewritten(lambda _, manifest: manifest.update(format_version=99)),
        "format 99 is newer",
    ),
    "path outside": (
        _rewritten(lambda members, _: members.update({"../../escape": b"x"})),
        "outside the zip",
    ),
    "absolute path": (_rewritten(lambda members, _: members.update({"/escape": b"x"})), "outside the zip"),
    "failed self-test": (_rewritten(_wrong_self_test), "self-test"),
    "settings that do not fit": (
        _rewritten(lambda _, manifest: manifest["pipeline"]["framing"].update(size=96)),
        "do not fit its manifest",
    ),
    "melanoma only": (
        _rewritten(lambda _, manifest: manifest["classifier"].update(refer_classes=["melanoma"])),
        "looks only for melanoma",
    ),
}
