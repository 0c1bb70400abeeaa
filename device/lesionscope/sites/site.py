"""Everything that differs from one site to another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lesionscope.causes import N_, Cause

# What the locator can see besides the sites.
BARE_SKIN, OTHER = "bare_skin", "other"

type Group = Literal["nail", "child", "dark_skin"]


class Question(NamedTuple):
    """A warning sign that the person is asked about."""

    name: str
    text: str
    urgent: bool = False
    about_person: bool = False  # so it is asked once in a visit, and counts for every spot


class View(NamedTuple):
    """A pose in which the site is photographed. A site that needs only one names it ""."""

    title: str
    direction: str


class Mistake(NamedTuple):
    """A photo is sent back when these subjects' summed probability is over the bundle's named limit."""

    subjects: tuple[str, ...]
    limit: Literal["other", "bare_skin", "wrong_body_part", "wrong_instrument"]
    cause: Cause


URGENT_QUESTIONS = (
    Question("bleeding_does_not_stop", N_("Is there bleeding that does not stop?"), True),
    Question("neck_lump", N_("Is there a lump in the neck?"), True, about_person=True),
    Question(
        "trouble_swallowing_or_breathing", N_("Is it hard to swallow or breathe?"), True, about_person=True
    ),
)


@dataclass(frozen=True, kw_only=True)
class Site:
    """A part of the body as one instrument sees it. Each mapping is from a stored name to its English."""

    name: str
    title: str
    position: int  # in lists of sites
    classes: tuple[str, ...]
    refer_classes: tuple[str, ...]  # the classes that need referral
    # A bundle must look for these to be a main model. Other referral classes came with later bundles.
    essential_classes: tuple[str, ...]
    diagnoses: Mapping[str, str]  # what a clinic can confirm
    views: Mapping[str, View]
    regions: Mapping[str, str]
    questions: tuple[Question, ...]
    groups: tuple[Group, ...]  # those for whom a model must be validated apart
    has_spots: bool  # lesions that are found and assessed one by one, as opposed to one whole subject
    outline: str  # the locator's output that outlines the subject
    mistakes: tuple[Mistake, ...]  # the first that applies is the cause
    cleared: Cause  # what is said of a photo with no warning signs
    drawing: Literal["mole", "magnified_mole", "tongue"]  # what the practice camera shows
