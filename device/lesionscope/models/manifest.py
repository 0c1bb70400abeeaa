"""The manifest: everything in a bundle but the networks. docs/bundles.md describes each field."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from lesionscope.sites import SITES, referral_classes

FORMAT_VERSION = 2

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Row = tuple[Annotated[float, Field(ge=-1e12, le=1e12)], ...]  # products must fit float32
Step = Literal["colour_constancy", "flatten_illumination", "remove_hair"]
Flip = Literal["left_right", "top_bottom", "both"]
Group = Literal["nail", "child", "dark_skin"]


class _Part(BaseModel):
    # An unknown field could be a step that this version would silently leave out.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SubjectCheck(_Part):
    """A photo is sent back when the locator's probability of the named mistake is over its limit."""

    other: Share
    bare_skin: Share
    wrong_body_part: Share
    wrong_instrument: Share
    look_closer_below: Share


class Framing(_Part):
    size: Annotated[int, Field(ge=32, le=1024)]
    whole_photo: bool = False
    context: Positive = 1.0
    min_share: Share = 0.0
    min_pixels: Annotated[int, Field(ge=0)] = 0


class Texture(_Part):
    levels: Annotated[int, Field(ge=2, le=256)]
    offsets: Annotated[tuple[tuple[int, int], ...], Field(min_length=1, max_length=64)]


class Method(_Part):
    """A module of `lesionscope.methods`, which describes the photo to the classifier in its own way."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")]
    parameters: dict[str, JsonValue] = {}


class Pipeline(_Part):
    subject_check: SubjectCheck
    framing: Framing
    min_sharpness: float
    classifier_steps: tuple[Step, ...]
    measurement_steps: tuple[Step, ...]  # applied after the classifier's
    texture: Texture
    method: Method | None = None


class HeadInput(_Part):
    """The head takes the trunk's mean embedding, then these features, each as (value - mean) / deviation."""

    features: tuple[str, ...]
    mean: tuple[float, ...]
    deviation: tuple[Positive, ...]


class Calibration(_Part):
    temperature: Positive
    class_bias: tuple[float, ...]
    class_shares: tuple[Positive, ...]
    risk_slope: Positive
    risk_bias: float


class Familiarity(_Part):
    """Where the standardised embeddings lie: a mean for each class of each round of training."""

    class_means: Annotated[tuple[Row, ...], Field(min_length=1)]
    whitening: tuple[Row, ...]
    max_distance: Positive

    @model_validator(mode="after")
    def _rows_are_even(self) -> Self:
        if any(len(set(map(len, rows))) > 1 for rows in (self.class_means, self.whitening)):
            raise ValueError("the rows of a matrix must be of one length")
        return self


class CloseCalls(_Part):
    """A photo within `margin` of the threshold, in log odds, is scored again under each flip."""

    flips: Annotated[tuple[Flip, ...], Field(min_length=1, max_length=3)]
    margin: Positive


class Classifier(_Part):
    classes: Annotated[tuple[str, ...], Field(min_length=2)]
    refer_classes: Annotated[tuple[str, ...], Field(min_length=1)]
    head_input: HeadInput
    calibration: Calibration
    threshold: Share
    familiarity: Familiarity
    # Both from format 2.
    close_calls: CloseCalls | None = None
    melanoma_threshold: Share | None = None  # that class's own probability, at which a photo is referred too

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if not set(self.refer_classes) < set(self.classes):
            raise ValueError("the referral classes must be some, but not all, of the classes")
        if self.melanoma_threshold is not None and "melanoma" not in self.refer_classes:
            raise ValueError("a melanoma threshold needs melanoma among the referral classes")
        per_class = (self.calibration.class_bias, self.calibration.class_shares)
        if any(len(values) != len(self.classes) for values in per_class):
            raise ValueError("the calibration must have one entry for each class")
        return self


class SelfTest(_Part):
    """What the networks gave for the bundle's self-test picture when it was made."""

    subject_probabilities: tuple[float, ...]
    class_probabilities: tuple[float, ...]


class Manifest(_Part):
    format_version: Literal[1, 2]
    recipe: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")]
    site: str
    pipeline: Pipeline
    classifier: Classifier
    not_validated_on: tuple[Group, ...]
    measurement_levels: dict[str, tuple[float, float]]
    self_test: SelfTest
    checksums: dict[str, str]
    card: dict[str, Any]
    uses_shipped_locator: Literal[True] | None = None  # and gate, in place of carrying its own

    @model_validator(mode="after")
    def _site_is_known(self) -> Self:
        if self.site not in SITES:
            raise ValueError(f"the site must be one of {', '.join(SITES)}")
        return self

    @property
    def covers_site(self) -> bool:
        """Whether it looks for every condition that needs referral at its site."""
        return set(referral_classes(self.site)) <= set(self.classifier.refer_classes)
