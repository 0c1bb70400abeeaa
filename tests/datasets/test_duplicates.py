"""Near-duplicates, and the record of training photos that is made from the same signatures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from drawn_data import write_drawn_set
from lesionscope.errors import BundleError
from lesionscope.imaging.photo import read_photo
from lesionscope_host.datasets.duplicates import duplicate_families
from lesionscope_host.datasets.fingerprints import fingerprint, merge, recorded_in
from lesionscope_host.datasets.labels import Sample, read_datasets
from lesionscope_host.datasets.loading import load
from lesionscope_host.datasets.signatures import signature_of

COPIES = {
    "recompressed": lambda image: image,
    "enlarged": lambda image: image.resize((image.width * 3, image.height * 3)),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.1),
    **{turn.name: lambda image, turn=turn: image.transpose(turn) for turn in Image.Transpose},
}


def signed(signatures):
    return [
        Sample("set", Path(str(n)), "nevus", f"set/{n}", "", signature=s) for n, s in enumerate(signatures)
    ]


@pytest.mark.parametrize("change", COPIES)
def test_a_copy_of_a_test_photo_is_not_trained_on(tmp_path, photo, change):
    original = photo(tmp_path / "test/melanoma/a.png")
    copy = photo(tmp_path / "train/melanoma/b.png").with_name("copy.jpg")
    COPIES[change](Image.open(original)).save(copy, quality=80)
    loaded = load([tmp_path], "skin")
    assert [sample.image.name for sample in loaded.samples] == ["a.png", "b.png"]
    assert "later split, left out (1)" in loaded.summary
    unread = [replace(loaded.samples[0], image=copy, signature=b""), loaded.samples[1]]
    assert recorded_in(fingerprint(loaded.samples[:1]), unread) == [True, False]


def test_copies_in_other_data_sets_get_one_split_and_differing_labels_are_named(tmp_path, photo):
    for number in range(20):
        photo(tmp_path / f"a/nevus/{number}.png", like=number)
        photo(tmp_path / f"b/{'nevus' if number else 'melanoma'}/copy{number}.png", like=number)
    loaded = load([tmp_path], "skin")
    assert len(loaded.samples) == 40
    assert len({(sample.group, sample.split) for sample in loaded.samples}) == 20
    assert "check them (1):\n  a: nevus/0.png (nevus) = b: melanoma/copy0.png (melanoma)" in loaded.summary


def test_smooth_drawings_of_one_kind_are_not_duplicates(tmp_path):
    loaded = load([write_drawn_set(tmp_path, "dermoscopy", 20)], "dermoscopy")
    assert len({sample.group for sample in loaded.samples}) == 20


def test_different_lesions_in_ham10000_are_not_duplicates(shared_data):
    val = [sample for sample in read_datasets([shared_data / "ham10000"]) if sample.split == "val"]
    families = duplicate_families([replace(s, signature=signature_of(read_photo(s.image))) for s in val])
    assert families and all(len({sample.group for sample in family}) == 1 for family in families)


def test_the_search_finds_planted_copies_and_nothing_else():
    random = np.random.default_rng(0)
    bits = random.random((3000, 256)) < 0.5
    bits[-100:] = bits[:100] ^ (random.random((100, 256)) < 0.07)
    bits[1000:1300] = bits[1000] ^ (random.random((300, 256)) < 0.02)
    families = duplicate_families(signed(row.tobytes() for row in np.packbits(bits, axis=1)))
    numbers = [[int(sample.image.name) for sample in family] for family in families]
    assert numbers == [*([number, 2900 + number] for number in range(100)), list(range(1000, 1300))]


def test_a_record_is_small_unordered_and_can_be_merged():
    random = np.random.default_rng(1)
    samples = signed(random.bytes(32) for _ in range(1500))
    first, second = fingerprint(samples[:600]), fingerprint(samples[400:1000])
    both = merge(first, second)
    assert both == fingerprint(samples[999::-1]) == merge("", both)
    assert len(both) <= 10 * 1000 + 2
    assert recorded_in(both, samples) == [True] * 1000 + [False] * 500
    assert not any(recorded_in(fingerprint([]), samples))


@pytest.mark.parametrize("record", ["2:abcdefghij", "1:abc", 7])
def test_a_damaged_record_is_an_error_and_not_a_clean_bill(record):
    with pytest.raises(BundleError, match="damaged"):
        recorded_in(record, signed([bytes(32)]))
