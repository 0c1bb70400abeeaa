"""The manifest: everything in a bundle but the networks. docs/bundles.md describes each field."""

from typing import Annotated, Any, Final, Literal

from msgspec import Meta, Struct

from lesionscope.shapes import Finite, Positive
from lesionscope.sites import SITES
from lesionscope.sites.site import Group

FORMAT_VERSION: Final = 3

Share = Annotated[float, Meta(ge=0, le=1)]
Row = tuple[Annotated[float, Meta(ge=-1e12, le=1e12)], ...]  # products must fit float32
Step = Literal["colour_constancy", "flatten_illumination", "remove_hair"]
Flip = Literal["left_right", "top_bottom", "both"]
Name = Annotated[str, Meta(pattern=r"^[a-z0-9-]{1,40}\Z")]


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown field could be a step that this version would silently leave out.

    A bundle's version is a hash of these fields in their order, with those that are None left out. So a part
    has `omit_defaults` if its defaults are all None, and a new field must default to None.
    """


class LocatorOutputs(_Part, frozen=True):
    """The names of the locator's subject logits and of its outline channels, each in order."""

    subjects: tuple[str, ...]
    outlines: tuple[str, ...]


class SubjectCheck(_Part, frozen=True):
    """A photo is sent back when the locator's probability of the named mistake is over its limit."""

    other: Share
    bare_skin: Share
    wrong_body_part: Share
    wrong_instrument: Share
    look_closer_below: Share


class Framing(_Part, frozen=True):
    size: Annotated[int, Meta(ge=32, le=1024)]
    whole_photo: bool = False
    context: Positive = 1.0
    min_share: Share = 0.0
    min_pixels: Annotated[int, Meta(ge=0)] = 0


class Texture(_Part, frozen=True):
    levels: Annotated[int, Meta(ge=2, le=256)]
    offsets: Annotated[tuple[tuple[int, int], ...], Meta(min_length=1, max_length=64)]


class Method(_Part, frozen=True):
    """A module of `lesionscope.methods`, which describes the photo to the classifier in its own way."""

    name: Name
    parameters: dict[str, Any] = {}


class Pipeline(_Part, frozen=True, omit_defaults=True):
    subject_check: SubjectCheck
    framing: Framing
    min_sharpness: Finite
    classifier_steps: tuple[Step, ...]
    measurement_steps: tuple[Step, ...]  # applied after the classifier's
    texture: Texture
    method: Method | None = None


class HeadInput(_Part, frozen=True):
    """The head takes the trunk's mean embedding, then these features, each as (value - mean) / deviation."""

    features: tuple[str, ...]
    mean: tuple[Finite, ...]
    deviation: tuple[Positive, ...]


class Calibration(_Part, frozen=True):
    temperature: Positive
    class_bias: tuple[Finite, ...]
    class_shares: tuple[Positive, ...]
    risk_slope: Positive
    risk_bias: Finite


class Familiarity(_Part, frozen=True):
    """Where the standardised embeddings lie: a mean for each class of each round of training."""

    class_means: Annotated[tuple[Row, ...], Meta(min_length=1)]
    whitening: tuple[Row, ...]
    max_distance: Positive

    def __post_init__(self) -> None:
        if any(len(set(map(len, rows))) > 1 for rows in (self.class_means, self.whitening)):
            raise ValueError("the rows of a matrix must be of one length")


class FlipAugmentation(_Part, frozen=True):
    """Test-time augmentation: a photo within `margin` of the threshold, in log odds, is flipped too."""

    flips: Annotated[tuple[Flip, ...], Meta(min_length=1, max_length=3)]
    margin: Positive


class SecondStage(_Part, frozen=True):
    """The strong network sees a photo whose first risk is from `clear_below` up to `refer_from`.

    Its head's logits make up `weight` of the final ones, and the first stage's the rest.
    """

    clear_below: Share
    refer_from: Share
    head_input: HeadInput
    familiarity: Familiarity
    weight: Share
    calibration: Calibration


class ClassifierSettings(_Part, frozen=True, omit_defaults=True):
    classes: Annotated[tuple[str, ...], Meta(min_length=2)]
    refer_classes: Annotated[tuple[str, ...], Meta(min_length=1)]
    head_input: HeadInput
    calibration: Calibration
    threshold: Share
    familiarity: Familiarity
    # Both from format 2.
    close_calls: FlipAugmentation | None = None
    melanoma_threshold: Share | None = None  # that class's own probability, at which a photo is referred too
    second_stage: SecondStage | None = None  # from format 3

    def __post_init__(self) -> None:
        if not set(self.refer_classes) < set(self.classes):
            raise ValueError("the referral classes must be some, but not all, of the classes")
        if self.melanoma_threshold is not None and "melanoma" not in self.refer_classes:
            raise ValueError("a melanoma threshold needs melanoma among the referral classes")
        stages = (self, self.second_stage or self)
        per_class = [
            part for one in stages for part in (one.calibration.class_bias, one.calibration.class_shares)
        ]
        if any(len(values) != len(self.classes) for values in per_class):
            raise ValueError("the calibration must have one entry for each class")


class SelfTest(_Part, frozen=True):
    """What the networks gave for the bundle's self-test picture when it was made."""

    subject_probabilities: tuple[Finite, ...]
    class_probabilities: tuple[Finite, ...]


class Manifest(_Part, frozen=True, omit_defaults=True):
    format_version: Literal[1, 2, 3]
    recipe: Name
    site: str
    pipeline: Pipeline
    classifier: ClassifierSettings
    not_validated_on: tuple[Group, ...]
    measurement_levels: dict[str, tuple[Finite, Finite]]
    self_test: SelfTest
    checksums: dict[str, str]
    card: dict[str, Any]
    uses_shipped_locator: Literal[True] | None = None  # and gate, in place of carrying its own; to format 2
    locator_outputs: LocatorOutputs | None = None  # from format 3

    def __post_init__(self) -> None:
        if self.site not in SITES:
            raise ValueError(f"the site must be one of {', '.join(SITES)}")
        if (self.format_version >= 3) != (self.locator_outputs is not None):
            raise ValueError("a bundle names its locator's outputs from format 3, and not before")

    @property
    def covers_site(self) -> bool:
        """Whether it looks for every condition that a main model at its site must."""
        return set(SITES[self.site].essential_classes) <= set(self.classifier.refer_classes)
