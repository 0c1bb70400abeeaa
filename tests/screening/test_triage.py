from itertools import compress, product

import pytest

from lesionscope.causes import REASONS, Cause
from lesionscope.errors import AnswerError
from lesionscope.screening.answers import Reported, read_answers
from lesionscope.screening.assessment import Assessment, Model, SpotAssessment
from lesionscope.screening.triage import History, triage
from lesionscope.sites import SITES


def photo(*spots, not_validated_on=("nail", "child", "dark_skin")):
    return Assessment(Model("skin", "test", "0", {}, ("melanoma",), True, not_validated_on), spots, (9, 9))


HARMLESS, FLAGGED = SpotAssessment(risk=0.2), SpotAssessment(risk=0.1, over_threshold=True)
UNUSABLE, UNFAMILIAR = SpotAssessment(Cause.BLURRED), SpotAssessment(risk=0, unfamiliar=True)
CLEAR, RISKY, BLURRED = photo(HARMLESS), photo(FLAGGED), photo(UNUSABLE)


@pytest.mark.parametrize(
    ("assessment", "answers", "history", "expected"),
    [
        (BLURRED, {"neck_lump": "yes", "grows": "yes"}, History(), ("refer", Cause.URGENT_SIGN)),
        (CLEAR, {"trouble_breathing": True}, History(), ("refer", Cause.URGENT_SIGN)),
        (None, {"Does not heal": " YES "}, History(True), ("refer", Cause.WARNING_SIGN)),
        (CLEAR, {"sore_over_two_weeks": 1}, History(), ("refer", Cause.WARNING_SIGN)),
        (BLURRED, {}, History(referred_before=True), ("refer", Cause.REFERRED_EARLIER)),
        (BLURRED, {"age": 9}, History(failed_tries=1), ("retake", Cause.BLURRED)),
        (BLURRED, {}, History(failed_tries=2), ("refer", Cause.TOO_MANY_TRIES)),
        (RISKY, {"age": 9}, History(), ("refer", Cause.HIGH_RISK)),
        (None, {}, History(), ("retake", Cause.NO_PHOTO)),
        (photo(UNFAMILIAR), {}, History(), ("refer", Cause.UNFAMILIAR)),
        (photo(HARMLESS, UNUSABLE), {}, History(), ("retake", Cause.SEVERAL_SPOTS)),
        (photo(UNUSABLE, HARMLESS), {}, History(), ("retake", Cause.BLURRED)),
        (photo(HARMLESS, UNUSABLE, FLAGGED), {}, History(), ("refer", Cause.HIGH_RISK)),
        (CLEAR, {"age": "17.5"}, History(), ("refer", Cause.NOT_VALIDATED)),
        (CLEAR, {"fitzpatrick": "V"}, History(), ("refer", Cause.NOT_VALIDATED)),
        (CLEAR, {"region": "Left toenail"}, History(), ("refer", Cause.NOT_VALIDATED)),
        (
            CLEAR,
            {"grows": "don't know", "age": 18},
            History(failed_tries=2),
            ("no_warning_signs", Cause.LOW_RISK),
        ),
    ],
)
def test_each_row_of_the_rule(assessment, answers, history, expected):
    assert triage(assessment, read_answers(answers), history) == expected


def test_only_a_clear_photo_with_nothing_else_against_it_reassures():
    for flags in product([False, True], repeat=8):
        problem, risky, unfamiliar, second, urgent, warning, child, referred = flags
        others = compress((UNUSABLE, FLAGGED, UNFAMILIAR), (problem, risky, unfamiliar))
        reported = Reported(urgent, warning, frozenset(["child"] * child))
        outcome, _ = triage(photo(HARMLESS, *others), reported, History(referred), second)
        assert (outcome == "no_warning_signs") == (not any(flags))


def test_a_validated_group_is_screened_like_anyone():
    assert (
        triage(photo(HARMLESS, not_validated_on=("nail",)), read_answers({"child": "yes"}), History())[0]
        == "no_warning_signs"
    )


def test_yes_to_any_question_refers():
    for question in (question for site in SITES.values() for question in site.questions):
        assert triage(CLEAR, read_answers({question.name: "yes"}), History())[0] == "refer"


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"bleds": "yes"}, "unknown answer 'bleds'"),
        ({"bleeds": "sometimes"}, "yes, no or unknown"),
        ({"age": "-3"}, "number of years"),
        ({"fitzpatrick": 7}, "from 1 to 6"),
    ],
)
def test_an_answer_that_is_not_understood_is_never_ignored(answers, message):
    with pytest.raises(AnswerError, match=message):
        read_answers(answers)


def test_every_cause_has_words_and_reassurance_says_when_to_come_back():
    assert set(REASONS) == set(Cause)
    assert all("Come back" in REASONS[cause] for cause in (Cause.LOW_RISK, Cause.LOW_RISK_MOUTH))
    assert not any("healthy" in reason for reason in REASONS.values())
