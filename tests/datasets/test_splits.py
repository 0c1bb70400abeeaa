from collections import Counter
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from lesionscope_host.datasets.samples import SPLITS, Sample
from lesionscope_host.datasets.splits import fold_numbers, settle_splits, with_val_split


def samples_of(rows, dataset="set"):
    return [
        Sample(dataset, Path(str(number)), "nevus", f"{dataset}/{group}", split)
        for number, (group, split) in enumerate(rows)
    ]


ROWS = st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["", *SPLITS])))


@given(ROWS)
def test_no_group_crosses_splits_and_no_test_photo_is_lost(rows):
    samples = samples_of(rows)
    settled = settle_splits(with_val_split(samples))
    assert len({(s.group, s.split) for s in settled}) == len({s.group for s in samples})
    assert {s for s in samples if s.split == "test"} <= set(settled)
    assert {s.split for s in settled} <= set(SPLITS)


def test_drawn_splits_are_70_15_15_and_survive_growth_and_renaming():
    rows = [(number, "") for number in range(4000)]
    splits = [sample.split for sample in settle_splits(samples_of(rows))]
    assert all(
        abs(splits.count(name) - due) < 100 for name, due in zip(SPLITS, (2800, 600, 600), strict=True)
    )
    assert [sample.split for sample in settle_splits(samples_of(rows[:500], "renamed"))] == splits[:500]


def test_val_is_taken_from_train_only_where_there_is_none():
    samples = samples_of([(number, "train" if number < 1000 else "test") for number in range(1100)])
    counts = Counter(sample.split for sample in with_val_split(samples))
    assert counts["test"] == 100 and 110 < counts["val"] < 190
    samples += samples_of([("given", "val")])
    assert with_val_split(samples) == samples


@given(ROWS, st.integers(1, 5))
def test_folds_keep_groups_whole_and_are_all_used(rows, folds):
    samples = samples_of(rows)
    numbers, groups = fold_numbers(samples, folds), [sample.group for sample in samples]
    assert len(set(zip(groups, numbers, strict=True))) == len(set(groups))
    assert len(set(numbers)) == min(folds, len(set(groups)))
