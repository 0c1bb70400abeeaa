from dataclasses import replace

import pytest

from lesionscope.errors import LesionscopeError
from lesionscope.sites import SITES
from lesionscope_host.evaluation.comparison import Pair, compare
from lesionscope_host.evaluation.metrics import Truth
from lesionscope_host.evaluation.verdicts import Verdict, find_verdict, record_verdict, verdicts_path

OUTCOMES = {"R": "refer", "-": "no_warning_signs", "?": "retake"}
BCC = "basal_cell_carcinoma"


@pytest.fixture
def pairs(trial):
    """One letter a photo. Risks follow the label, so that the AUC is the same unless a test changes it."""

    def make(label, old, new, dataset="set", **fields):
        risk = 0.1 if label == "nevus" else 0.9
        return [
            Pair(
                *(
                    trial(f"{dataset}{label}{n}", label, OUTCOMES[x], risk, dataset=dataset, **fields)
                    for x in both
                )
            )
            for n, both in enumerate(zip(new, old, strict=True))
        ]

    return make


def judge(pairs, **options):
    return compare(pairs, Truth(SITES["skin"].classes), **options)


def caught(count, of=20):
    return "R" * count + "-" * (of - count)


@pytest.mark.parametrize(
    ("sick", "well", "verdict", "reason"),
    [
        ((caught(19), caught(19)), (caught(5), caught(5)), "not_worse", ""),
        ((caught(19), caught(18)), (caught(10), caught(0)), "worse", "misses 2 of 20"),
        ((caught(195, 200), caught(193, 200)), (caught(5), caught(5)), "not_worse", ""),
        ((caught(195, 200), caught(192, 200)), (caught(5), caught(5)), "worse", "misses 8 of 200"),
        ((caught(19), caught(19)), (caught(5), caught(6)), "not_worse", ""),
        ((caught(19), caught(19)), (caught(5), caught(7)), "worse", "specificity is 0.650, against 0.750"),
        ((caught(16), caught(19)), (caught(4), caught(10)), "not_worse", ""),
        ((caught(10), caught(20)), (caught(4), caught(20)), "worse", "specificity is 0.000"),
        (("R" * 20, "?" * 20), ("-" * 20, "?" * 20), "worse", "retake rate is 1.000"),
        (("?" + "R" * 19, "-" + "R" * 19), ("-" * 20, "-" * 20), "worse", "misses 1 of 20"),
        (("?" * 20, "?" * 20), ("-" * 20, "-" * 20), "undecided", "there are 0 and 20"),
        ((caught(9, 9), caught(9, 9)), (caught(0), caught(20)), "undecided", "there are 9 and 20"),
        ((caught(20), caught(20)), ("", ""), "undecided", "there are 20 and 0"),
        (("RR", "R-"), ("", ""), "worse", "misses 1 of 2"),
        (("", ""), ("", ""), "undecided", "there are 0 and 0"),
    ],
)
def test_the_rules(pairs, sick, well, verdict, reason):
    comparison = judge(pairs(BCC, *sick) + pairs("nevus", *well))
    assert comparison.verdict == verdict
    assert reason in "".join(comparison.reasons)


@pytest.mark.parametrize(("label", "dataset"), [("melanoma", "set"), (BCC, "clinic")])
def test_gains_elsewhere_do_not_hide_a_lost_melanoma_or_data_set(pairs, label, dataset):
    others = pairs(BCC, caught(15), caught(20)) + pairs("nevus", caught(5), caught(5))
    comparison = judge(others + pairs(label, "RRR", "RR-", dataset))
    assert comparison.verdict == "worse" and "misses 1 of 3" in comparison.reasons[0]
    assert (comparison.newly_missed, comparison.newly_caught) == ([f"{dataset}{label}2.jpg"], 5)


def test_a_lower_auc_or_a_narrower_bundle_is_worse(pairs):
    same = pairs(BCC, caught(20), caught(20)) + pairs("nevus", caught(5), caught(5))
    assert judge(same, narrower=True).verdict == "worse"
    same[0] = Pair(replace(same[0].new, risk=0), same[0].old)
    assert judge(same).reasons == ["its refer AUC is 0.950, against 1.000"]


def test_many_photos_of_one_person_decide_nothing(pairs):
    one_person = pairs(BCC, caught(20), caught(20), group="p")
    assert judge(one_person + pairs("nevus", caught(0), caught(0))).verdict == "undecided"


def test_differences_are_paired(pairs):
    change = judge(pairs(BCC, caught(100, 200), caught(110, 200))).changes["sensitivity"]
    assert (change["old"], change["new"], change["difference"]["value"]) == (0.5, 0.55, 0.05)
    assert change["difference"]["low"] > 0  # unpaired, the interval would reach -0.05


def test_a_verdict_is_for_one_pair_of_versions_and_worse_is_never_undone(tmp_path):
    bundle = tmp_path / "new.zip"
    assert find_verdict(bundle, "b", "a") is None
    for worse, summary in [(False, "first"), (False, "second")]:
        record_verdict(bundle, Verdict("b", "a", worse, summary))
    assert find_verdict(bundle, "b", "a").summary == "second"
    for worse, summary in [(True, "hard data"), (False, "easy data")]:
        record_verdict(bundle, Verdict("b", "a", worse, summary))
    assert find_verdict(bundle, "b", "a") == Verdict("b", "a", True, "hard data")
    assert find_verdict(bundle, "b", "c") is find_verdict(bundle, "c", "a") is None


def test_damaged_verdicts_are_an_error(tmp_path):
    verdicts_path(tmp_path / "new.zip").write_text("[{")
    with pytest.raises(LesionscopeError, match="damaged"):
        find_verdict(tmp_path / "new.zip", "b", "a")
