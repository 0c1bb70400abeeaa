"""Everything that differs from one site to another."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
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
    harmless: tuple[str, ...] = ()  # the diagnoses that need no care
    cancers: tuple[str, ...] = ()
    # The class that a diagnosis counts as, where the site's models do not tell it from others.
    broader: Mapping[str, str] = field(default_factory=dict)
    views: Mapping[str, View]
    # A programme may ask for these too. No bundle is validated on them, so a photo of one always refers.
    further_views: Mapping[str, View] = field(default_factory=dict)
    regions: Mapping[str, str]
    questions: tuple[Question, ...]
    groups: tuple[Group, ...]  # those for whom a model must be validated apart
    has_spots: bool  # lesions that are found and assessed one by one, as opposed to one whole subject
    outline: str  # the locator's output that outlines the subject
    mistakes: tuple[Mistake, ...]  # the first that applies is the cause
    cleared: Cause  # what is said of a photo with no warning signs
    drawing: Literal["mole", "magnified_mole", "tongue"]  # what the practice camera shows

    @property
    def all_views(self) -> dict[str, View]:
        return {**self.views, **self.further_views}

    def views_with(self, further: Collection[str]) -> list[str]:
        """The usual views, then those of the further ones that are named."""
        return [*self.views, *(view for view in self.further_views if view in further)]

    def needs_care(self, diagnosis: str) -> bool:
        return diagnosis not in ("", *self.harmless)
