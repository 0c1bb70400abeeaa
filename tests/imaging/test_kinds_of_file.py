"""Each kind of file is read rightly or refused by its name, and an intact one is never called damaged."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lesionscope import Screener
from lesionscope.camera.drawings import draw
from lesionscope.errors import BundleError, PhotoError
from lesionscope.imaging.photo import as_photo, decode_photo
from lesionscope.screening.tasks import find_tasks
from saved_photos import as_dicom, encode, icc_profile, in_named_space, in_space, naming, turned

RGB = draw("skin", 1, (200, 120), suspicious=True).rgb
JPEG = encode(RGB, "JPEG")
VIDEO = b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(20_000)
JPEG_WAYS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True, "subsampling": 0}]


def pixels(data):
    return decode_photo(data, "photo").pixels()


def gap(data, expected=RGB):
    return np.abs(pixels(data).astype(int) - expected).mean()


def tiff(*directories):
    """Blank pictures with these tags. Those after the first are its sub-directories."""
    data = b"II*\0" + struct.pack("<I", 8)
    for number, own in enumerate(directories):
        tags = {256: 160, 257: 120, 258: 8, 259: 1, 262: 2, 273: 1024, 277: 3, 278: 120, 279: 57_600} | own
        tags |= {330: 520} if len(directories) > number + 1 else {}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(tags.items()))
        data += (struct.pack("<H", len(tags)) + entries).ljust(512, b"\0")
    return data.ljust(60_000, b"\0")


def png_that_names(primaries, curve):
    chunk, png = b"cICP" + bytes([primaries, curve, 0, 1]), encode(RGB, "PNG")
    return png[:33] + struct.pack(">I", 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]


def jpeg_with_frame(marker, bits=8):
    return JPEG.replace(b"\xff\xc0\0\x11\x08", bytes([0xFF, marker, 0, 0x11, bits]))


REFUSED = {
    "Nikon raw": (lambda: tiff({254: 1}, {256: 6000, 262: 32803}), "camera raw"),
    "raw with an unmarked thumbnail": (lambda: tiff({}, {262: 32803}), "camera raw"),
    "a larger picture beneath": (lambda: tiff({}, {256: 6000}), "camera raw"),
    "a thumbnail alone": (lambda: tiff({254: 1}), "only a thumbnail"),
    "DNG": (lambda: tiff({50706: 1}), "camera raw"),
    "Pentax raw": (lambda: tiff({262: 32803, 277: 1}), "camera raw"),
    "Canon CR2": (lambda: b"II*\0\x10\0\0\0CR\2\0" + JPEG, "camera raw"),
    "Canon CR3": (lambda: b"\0\0\0\x18ftypcrx " + JPEG, "camera raw"),
    "Fuji raw": (lambda: b"FUJIFILMCCD-RAW " + JPEG, "camera raw"),
    "floating-point TIFF": (lambda: tiff({258: 32, 339: 3}), "floating-point TIFF"),
    "32-bit TIFF": (lambda: encode(Image.new("I", (99, 99)), "TIFF"), "32-bit"),
    "12-bit TIFF": (lambda: tiff({258: 12}), "TIFF of 12 bits"),
    "JPEG XL in a TIFF": (lambda: tiff({259: 50002}), "compression 50002"),
    "12-bit JPEG": (lambda: jpeg_with_frame(0xC1, 12), "12-bit JPEG"),
    "lossless JPEG": (lambda: jpeg_with_frame(0xC3), "lossless JPEG"),
    "JPEG-LS": (lambda: jpeg_with_frame(0xF7), "JPEG-LS"),
    "GIF": (lambda: encode(RGB, "GIF"), "a GIF"),
    "JPEG 2000": (lambda: encode(RGB, "JPEG2000"), "JPEG 2000"),
    "PDF": (lambda: encode(RGB, "PDF"), "a PDF"),
    "PPM": (lambda: encode(RGB, "PPM"), "Netpbm"),
    "JPEG XL": (lambda: b"\xff\x0a" + bytes(99), "JPEG XL"),
    "video": (lambda: VIDEO, "a video"),
    "text that starts like a BMP": (lambda: b"BMI,age,sex,region\n22,50,f,arm", "not an image"),
    **{
        f"{kind} in {name}": (
            lambda kind=kind, curve=curve: naming(RGB, kind, 9, curve),
            f"HDR photo .{name}",
        )
        for kind in ("HEIF", "AVIF")
        for curve, name in ((16, "PQ"), (18, "HLG"))
    },
    "PNG in PQ": (lambda: png_that_names(9, 16), "HDR"),
    "a profile that names HLG": (
        lambda: encode(RGB, "JPEG", icc_profile=icc_profile("BT.2020") + b"cicp\0\0\0\0\x09\x12\0\1"),
        "HDR",
    ),
    "linear light": (lambda: naming(RGB, "AVIF", 1, 8), "transfer curve 8"),
    "DICOM ultrasound": (lambda: as_dicom(RGB, Modality="US"), "modality 'US'"),
    "DICOM in grey": (lambda: as_dicom(RGB[..., 0].copy()), "not in 24-bit colour"),
    "DICOM film": (lambda: as_dicom(RGB, NumberOfFrames=9), "9 frames"),
    "DICOM, deflated": (lambda: as_dicom(RGB, syntax="DeflatedExplicitVRLittleEndian"), "deflated"),
    "DICOM in JPEG-LS": (lambda: as_dicom(RGB, JPEG, "JPEGLSLossless"), "JPEG-LS"),
    "DICOM that claims too much": (lambda: as_dicom(RGB, Rows=9000, Columns=9000), "24 megapixels"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_kind_that_cannot_be_read_is_named(kind):
    make, words = REFUSED[kind]
    with pytest.raises(PhotoError, match=f"^photo: .*{words}") as refusal:
        pixels(make())
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("kind", ["Nikon raw", "HEIF in PQ", "AVIF in HLG", "PNG in PQ", "32-bit TIFF"])
def test_it_is_refused_as_a_pillow_image_too(kind):
    make, words = REFUSED[kind]
    with pytest.raises(PhotoError, match=words):
        as_photo(Image.open(io.BytesIO(make())))


def test_a_tiff_with_smaller_copies_beneath_it_is_read():
    assert pixels(tiff({}, {254: 1, 256: 80})).shape == (120, 160, 3)


@pytest.mark.parametrize("brand", [b"avif", b"mif1"])
def test_avif_is_read_upright_under_either_brand(brand):
    assert gap(turned(RGB, "AVIF", 6, speed=10).replace(b"ftypavif", b"ftyp" + brand)) < 2.5


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize("space", ["Display P3", "BT.2020"])
def test_wide_primaries_become_srgb(kind, space):
    vivid = np.full((64, 64, 3), (215, 70, 60), np.uint8)
    assert gap(in_named_space(vivid, kind, space), vivid) < 2.5


@pytest.mark.parametrize("syntax", [None, "ImplicitVRLittleEndian", "RLELossless"])
def test_a_dicom_photograph_gives_its_pixels(syntax):
    assert gap(as_dicom(RGB, syntax=syntax)) == 0


def test_a_dicom_in_ycbcr_becomes_rgb():
    stored = np.asarray(Image.fromarray(RGB).convert("YCbCr"))
    assert gap(as_dicom(stored, PhotometricInterpretation="YBR_FULL")) < 2


def test_a_dicom_that_wraps_a_jpeg_gives_that_jpegs_pixels():
    assert np.array_equal(pixels(as_dicom(RGB, JPEG)), pixels(JPEG))
    assert gap(as_dicom(RGB, JPEG, PhotometricInterpretation="RGB")) < 2.5  # mislabelled, as many are
    assert gap(as_dicom(RGB, encode(RGB, "JPEG", keep_rgb=True), PhotometricInterpretation="RGB")) < 2.5


@pytest.mark.parametrize("wraps", [False, True])
def test_a_dicoms_profile_is_followed(wraps):
    wide = in_space(vivid := np.full((64, 64, 3), (215, 70, 60), np.uint8), "Adobe RGB")
    data = as_dicom(wide, wraps and encode(wide, "JPEG"), ICCProfile=icc_profile("Adobe RGB"))
    assert gap(data, vivid) < 2


@pytest.mark.parametrize(
    "make", [lambda: as_dicom(RGB[:16, :16]), lambda: as_dicom(RGB, JPEG), lambda: naming(RGB, "AVIF", 1)]
)
def test_a_damaged_dicom_or_avif_gives_pixels_or_a_one_line_error(make):
    whole, random = make(), np.random.default_rng(0)
    for _ in range(150):
        data = bytearray(whole[: random.integers(140, 2 * len(whole))])
        for position in random.integers(0, min(len(data), 700), 2):
            data[position] = random.integers(256)
        try:
            assert pixels(bytes(data)).shape[2] == 3
        except PhotoError as error:
            assert str(error).startswith("photo: ") and "\n" not in str(error)


def test_without_the_extra_a_dicom_file_gets_the_install_line(monkeypatch):
    data = as_dicom(RGB)
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(PhotoError, match=r"DICOM .*pip install pydicom"):
        pixels(data)


@pytest.mark.parametrize("options", JPEG_WAYS)
@pytest.mark.parametrize("after", [b"", b"\xff", bytes(100), VIDEO], ids=len)
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(options, after):
    data = encode(RGB, "JPEG", **options)
    assert np.array_equal(pixels(data[:-2] + after), pixels(data))


@given(options=st.sampled_from(JPEG_WAYS), missing=st.integers(100, 3000))
def test_a_jpeg_that_lacks_more_is_cut_short(options, missing):
    with pytest.raises(PhotoError, match="cut short"):
        pixels(encode(RGB, "JPEG", **options)[:-missing])


def test_a_progressive_jpeg_that_lacks_a_whole_scan_is_cut_short():
    data = encode(RGB, "JPEG", progressive=True)
    with pytest.raises(PhotoError, match="cut short"):
        pixels(data[: data.rindex(b"\xff\xc4")])


def test_a_folders_photos_are_found_under_any_name_and_its_raw_files_are_passed_over(tmp_path):
    files = {"IM0001": as_dicom(RGB), "a.bin": naming(RGB, "AVIF", 1), "b.mpo": JPEG, "b.nef": tiff({254: 1})}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    tasks, passed_over = find_tasks([tmp_path], None)
    assert [task.photo.name for task in tasks] == ["IM0001", "a.bin", "b.mpo"]
    assert passed_over == [tmp_path / "b.nef"]


def test_the_screener_gives_one_result_for_a_photo_from_any_source(tmp_path):
    screener, path = Screener.load("skin"), tmp_path / "spot.jpg"
    wide = in_space(draw("skin", 3, (333, 250), suspicious=True).rgb, "Display P3")
    path.write_bytes(data := turned(wide, "JPEG", 6, icc_profile=icc_profile("Display P3")))
    expected = screener.screen(path)
    with path.open("rb") as file, Image.open(path) as image:
        file.read(10)
        for source in (str(path), data, bytearray(data), file, file, io.BytesIO(data), image, image):
            found = screener.screen(source)
            assert (found.risk, found.assessment.photo_size) == (expected.risk, (333, 250))
    assert expected.risk is not None


def test_a_source_that_is_no_photo_gets_a_clear_error(tmp_path):
    screener, closed = Screener.load("skin"), io.BytesIO(JPEG)
    closed.close()
    wrong = [
        (io.StringIO("text"), "open it with 'rb'"),
        (closed, "closed"),
        (b"", "empty"),
        (None, "must be"),
    ]
    for source, words in [*wrong, (Image.open(io.BytesIO(JPEG[:900])), "cut short")]:
        with pytest.raises(PhotoError, match=words):
            screener.screen(source)


def test_a_recipe_for_another_site_is_refused_as_that():
    with pytest.raises(BundleError, match="the recipe firefly-cnn is for tongue, not skin"):
        Screener.load("skin", model="firefly-cnn")
