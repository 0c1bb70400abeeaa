"""Every file and row is used, or named once with a reason."""

import re
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lesionscope_host.datasets.loading import load

KINDS = {
    "photo": st.sampled_from(["{}.jpg", "{}.png", "{}", "{}.gif", "{}.txt", "damaged", "absent", "unnamed"]),
    "listed": st.integers(0, 2),
    "label": st.sampled_from(["melanoma", "nevus", "NA"]),
    "mask": st.sampled_from(["", "good", "tall", "absent"]),
    "person": st.sampled_from(["", "P1", "P2"]),
    "split": st.sampled_from(["train", "test"]),
    "type": st.sampled_from(["", "clinical", "dermoscopic"]),
}


def test_a_class_folders_files_are_read_whatever_their_format_or_name(data):
    names = ["m0.jpg", "m2.avif", "m3.dcm", "m4.mpo", "IMG_0005", "m6.gif"]
    loaded = load([data({}, [f"melanoma/{name}" for name in names])], "skin")
    assert {sample.image.name for sample in loaded.samples} == set(names[:-1])
    assert "m6.gif (a GIF)" in loaded.summary


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    items=st.lists(st.fixed_dictionaries(KINDS), max_size=6),
    table=st.sampled_from(["labels.csv", "metadata.csv"]),
    in_classes=st.booleans(),
)
def test_every_file_and_row_is_counted_exactly_once(tmp_path_factory, photo, mask, items, table, in_classes):
    folder = tmp_path_factory.mktemp("data")
    photo(folder / "sure.png"), (folder / "costs.csv").write_text("item,price\nlens,7")
    rows, leads_to_a_file = ["image,label,mask,patient,split,image_type", "sure.png,nevus"], [True]
    for number, item in enumerate(items):
        name = (item["photo"] if "{}" in item["photo"] else "{}.jpg").format(f"photo{number}x")
        path = folder / (item["label"] if in_classes else "media") / name
        path.parent.mkdir(exist_ok=True)
        if item["photo"] in ("damaged", "{}.txt"):
            path.write_bytes(b"no picture")
        elif item["photo"] != "absent":
            photo(path)
        if item["mask"] in ("good", "tall"):
            mask(folder / f"masks/outline{number}x.png", (128, 96) if item["mask"] == "good" else (96, 128))
        typed = "" if item["photo"] == "unnamed" else path.relative_to(folder).as_posix()
        cells = [typed, item["label"], item["mask"] and f"masks/outline{number}x.png"]
        rows += [",".join([*cells, item["person"], item["split"], item["type"]])] * item["listed"]
        leads_to_a_file += [bool(typed) and path.exists() and not again for again in range(item["listed"])]
    (folder / table).write_text("\n".join(rows))

    loaded = load([folder], "skin")
    sources, _, *sections = loaded.describe(None, for_training=False).split("\n\n")
    notes = [note for section in sections for note in section.splitlines()[1:]]
    used = Counter(path.name for sample in loaded.samples for path in (sample.image, sample.mask) if path)
    files = [path.name for path in folder.rglob("*") if path.is_file() and path.name != table]
    about_files = [note for note in notes if ", line " not in note]
    assert {name: used[name] + sum(name in note for note in about_files) for name in files} == dict.fromkeys(
        files, 1
    )
    assert f"Files {len(files) + 1}: {used.total() + 1} used, {len(about_files)} named below" in sources

    about_rows = [note for note in notes if "outline" not in note]
    named = sorted(int(line) for note in about_rows for line in re.findall(r", line (\d+)", note))
    assert named == [line for line, leads in enumerate(leads_to_a_file, 2) if not leads]
    assert f"rows {len(rows) - 1}, of which {sum(leads_to_a_file)} match a photo" in sources
