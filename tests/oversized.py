"""Files just past each stated limit, and a way to run the command line with little memory."""

import json
import os
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
from ai_edge_litert.schema_py_generated import Model

from lesionscope.models.bundle import HEAD, MANIFEST, checksum, find_bundle
from saved_photos import encode

MEMORY_CAP = 512 * 10**6
SMALL = np.full((64, 80, 3), 180, np.uint8)


def start_capped(*arguments, **options):
    """`lesionscope screen`, which cannot get more writable memory than the cap, touched or not."""
    return subprocess.Popen(
        [sys.executable, "-m", "lesionscope", "screen", "--site", "skin", "--json", *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        # OpenBLAS reserves memory for each core and never touches it, which the cap would count.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def claiming(kind, width, height, **options):
    """A small file whose header claims that size."""
    data = bytearray(encode(SMALL, kind, **options))

    def change(layout, *fields):
        old, new = zip(
            *((field if isinstance(field, tuple) else (field, field)) for field in fields), strict=True
        )
        struct.pack_into(layout, data, data.index(struct.pack(layout, *old)), *new)

    across, down = (80, width), (64, height)
    if kind == "JPEG":
        change(">HH", down, across)
    elif kind == "PNG":
        change(">II", across, down)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif kind in ("HEIF", "AVIF"):
        change(">II", across, down)
    elif kind == "WEBP":
        change("<HH", across, down)
    elif kind == "BMP":
        change("<II", across, down)
    else:
        change("<HHII", 256, 4, 1, across), change("<HHII", 257, 4, 1, down)
    return bytes(data)


def write_photos(folder):
    """Each file, and what its refusal must say."""
    contents = {
        "210 megapixels for JPEG": claiming("JPEG", 16000, 13200),
        "110 megapixels for this progressive JPEG": claiming("JPEG", 12000, 9200, progressive=True),
        "55 megapixels for this progressive JPEG": claiming(
            "JPEG", 8000, 7000, progressive=True, subsampling=0
        ),
        "24 megapixels for WEBP": claiming("WEBP", 16000, 16000),
        "24 megapixels for AVIF": claiming("AVIF", 6000, 5000),
        **{
            f"52 megapixels for {kind}": claiming(kind, 20000, 20000)
            for kind in ("PNG", "HEIF", "BMP", "TIFF")
        },
        "65,500 a side": claiming("PNG", 1, 50_000_000),
    }
    files = {folder / f"{number}.jpg": limit for number, limit in enumerate(contents)}
    for path, data in zip(files, contents.values(), strict=True):
        path.write_bytes(data)
    return files | {_sparse(folder / "film.jpg", 4 * 10**9): "200 MB"}


def rewritten(path, change_manifest=lambda manifest: None, source=None, **members):
    """A copy of a bundle, by default the shipped one for skin."""
    with zipfile.ZipFile(source or find_bundle("skin", None)) as original:
        contents = {name: original.read(name) for name in original.namelist()}
    manifest = json.loads(contents[MANIFEST])
    change_manifest(manifest)
    with zipfile.ZipFile(path, "w") as copy:
        for name, data in {**contents, MANIFEST: json.dumps(manifest), **members}.items():
            copy.writestr(name, data, zipfile.ZIP_DEFLATED if len(data) > 10**7 else zipfile.ZIP_STORED, 1)
    return path


def with_card(path, entry):
    """`entry` is JSON text, since Python cannot build or write all that a file can hold."""
    with zipfile.ZipFile(find_bundle("skin", None)) as original:
        text = original.read(MANIFEST).decode().replace('"card":{', f'"card":{{"entry":{entry},', 1)
    return rewritten(path, **{MANIFEST: text})


def write_bundles(folder):
    with zipfile.ZipFile(folder / "many.zip", "w") as archive:
        for number in range(20_000):
            archive.writestr(str(number), b"")
    with zipfile.ZipFile(find_bundle("skin", None)) as original:
        head = bytearray(original.read(HEAD))
    graph = Model.GetRootAs(head).Subgraphs(0)
    graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()[0] = 10**7
    greedy = rewritten(
        folder / "greedy.zip", lambda m: m["checksums"].update({HEAD: checksum(head)}), **{HEAD: bytes(head)}
    )
    return {
        _sparse(folder / "film.zip", 4 * 10**9): "the file is over the limit of 64 MB",
        rewritten(folder / "packed.zip", padding=bytes(65_000_000)): "unpacks to over the limit of 64 MB",
        folder / "many.zip": "over the limit of 100 files",
        with_card(folder / "long.zip", f'"{"a" * 17_000_000}"'): "manifest.json is over the limit of 16 MB",
        with_card(folder / "wide.zip", f"[{'[],' * 5_000_000}0]"): "over the limit of 250,000 values",
        with_card(folder / "deep.zip", "[" * 100_000 + "]" * 100_000): "nested over the limit",
        greedy: "network in the bundle is over the limit of 200,000,000 values",
    }


def _sparse(path, length):
    with path.open("wb") as file:
        file.write(encode(SMALL, "JPEG"))
        file.truncate(length)
    return path
