"""Which events a study counts, and how quotes get their weak labels."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Settings
from stream_stance.settings.inputs import InputSettings
from stream_stance.settings.network import NetworkSettings

_Count = Annotated[int, Meta(ge=1)]


class SelectionSettings(Settings, frozen=True):
    min_post_reposts: Annotated[
        _Count | None,
        Meta(description="Count only answers to posts with N reposts (the paper: 20), or enough quotes."),
    ] = None
    min_post_quotes: Annotated[
        _Count | None,
        Meta(description="Count only answers to posts with N quotes (the paper: 10), or enough reposts."),
    ] = None
    leader_reposts: Annotated[
        bool, Meta(description="Count reposts of one leader by another. The paper leaves them out.")
    ] = True


class LabelSettings(Settings, frozen=True):
    min_reposts: Annotated[
        int, Meta(ge=1, description="Political reposts that a follower needs for its quotes to be labelled.")
    ] = 8
    repost_quantile: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        Meta(description="In place of --min-reposts, leave out this least active share (the paper: 0.8)."),
    ] = None
    loyalty: Annotated[
        float, Meta(gt=0.5, le=1, description="The share of those reposts that must go to one entity.")
    ] = 0.8
    max_pairs: Annotated[
        Annotated[int, Meta(ge=50)] | None,
        Meta(description="Train on at most N pairs. The others join the extra test set."),
    ] = None
    sample_size: Annotated[
        int, Meta(ge=0, description="Pairs in sample.csv, for a person to label. 0 writes none.")
    ] = 500
    label_seed: Annotated[int, Meta(description="Seed of the balancing and of the sample.")] = 0


class StudySettings(Settings, frozen=True):
    force_stances: Annotated[
        bool,
        Meta(description="Count an unclear quote for the side that it leans to, as the paper's model does."),
    ] = False


@dataclass(frozen=True)
class PairSettings:
    """All that lies between an archive and its labelled pairs."""

    inputs: InputSettings = field(default_factory=InputSettings)
    selection: SelectionSettings = field(default_factory=SelectionSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    labels: LabelSettings = field(default_factory=LabelSettings)
