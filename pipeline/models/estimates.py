"""What a model says about one site."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from sitecensus.pipeline.status import Status


class Basis(StrEnum):
    """What an estimate chiefly rests on."""

    MEASURED = "measured"
    PAGES = "pages"
    FEW_WORDS = "few words"


class Push(NamedTuple):
    """A subject, word or page address, and about how far it moved a group's share (0 to 1)."""

    name: str
    share: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """What raised and lowered one group's share, strongest first."""

    words_for: tuple[Push, ...]
    words_against: tuple[Push, ...]
    pages_for: tuple[Push, ...]
    pages_against: tuple[Push, ...]
    subjects_for: tuple[Push, ...] = ()
    subjects_against: tuple[Push, ...] = ()


@dataclass(frozen=True, slots=True)
class Estimate:
    """Each mapping is keyed by `attribute:group`, and is empty where there is no answer."""

    site: str
    status: Status
    pages: int = 0
    in_training: bool = False
    shares: Mapping[str, float] = field(default_factory=dict)
    low: Mapping[str, float] = field(default_factory=dict)
    high: Mapping[str, float] = field(default_factory=dict)
    """With `low`, an 80% interval for the true audience. Empty until the model is calibrated."""
    index: Mapping[str, float] = field(default_factory=dict)
    """100 is the mean of the training sites."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    basis: Basis | None = None
    words: int = 0
    """Running words in the pages used."""
    is_foreign: bool = False
    """Whether the text is in a language that the model's labels do not cover."""
    topics: tuple[str, ...] = ()
    """What the site is about, the closest subject first."""
    sensitive: tuple[str, ...] = ()
    """The kinds of sensitive subject among them, such as `adult`."""
    joint: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """The share of each pair of a gender and an age group, where the model knows them."""
