"""How communities are found."""

from typing import Annotated, Literal

from msgspec import Meta

from stream_stance.settings.base import Settings

Method = Literal["stratified", "biwcm"]
StanceWeight = Literal["net", "fraction"]


class NetworkSettings(Settings, frozen=True):
    method: Annotated[
        Method,
        Meta(
            description="stratified says so when there is no structure, and finds subcommunities; "
            "biwcm is the paper's method."
        ),
    ] = "stratified"
    stance_weight: Annotated[
        StanceWeight,
        Meta(
            description="A link of the stance network: net is favor less against, where positive; "
            "fraction is the share in favor."
        ),
    ] = "net"
    louvain_runs: Annotated[
        int, Meta(ge=1, le=1_000, description="With biwcm, the most Louvain runs to choose from.")
    ] = 1_000
    louvain_repeats: Annotated[
        int,
        Meta(
            ge=1,
            description="With biwcm, stop once this many runs have reached the best modularity, or five "
            "times as many have failed to beat it. 1000 makes every run.",
        ),
    ] = 5
    false_discovery_rate: Annotated[
        float, Meta(gt=0, lt=1, description="With biwcm, the expected share of false links among those kept.")
    ] = 0.05
    network_seed: Annotated[int, Meta(ge=0, lt=2**31, description="Seed of the search for communities.")] = 0
