"""How Kafka is reached, which topics are used, and what a worker does."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from stream_stance.settings.base import Duration, Secret, Settings

Role = Literal["events", "quotes", "analysis"]
_Topic = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]+\Z", max_length=240)]


class KafkaSettings(Settings, frozen=True):
    kafka: Annotated[tuple[str, ...], Meta(description="Kafka's address, HOST:PORT. May be repeated.")] = ()
    kafka_tls: Annotated[bool, Meta(description="Use TLS. Any of the next three implies it.")] = False
    kafka_ca: Annotated[
        Path | None, Meta(description="Certificate authority of the brokers, if not a public one.")
    ] = None
    kafka_cert: Annotated[Path | None, Meta(description="Client certificate, in PEM.")] = None
    kafka_key: Annotated[Path | None, Meta(description="Its key, if in a file of its own.")] = None
    kafka_sasl: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None, Meta(description="SASL mechanism.")
    ] = None
    kafka_user: Annotated[str | None, Meta(description="User name for SASL.")] = None
    kafka_password: Annotated[Secret | None, Meta(description="Password for SASL.")] = None
    topic_prefix: Annotated[
        _Topic, Meta(description="Starts the name of each topic made, and names the consumer group.")
    ] = "stance"
    partitions: Annotated[
        int, Meta(ge=1, le=1_000, description="Of new event and quote topics: the most workers a role uses.")
    ] = 6
    replicas: Annotated[
        Annotated[int, Meta(ge=1, le=100)] | None,
        Meta(description="Copies of new topics. The default is the broker's."),
    ] = None


class WorkerSettings(Settings, frozen=True):
    roles: Annotated[
        tuple[Role, ...], Meta(min_length=1, description="events, quotes or analysis. May be repeated.")
    ] = ("events", "quotes", "analysis")
    topics: Annotated[
        tuple[_Topic, ...], Meta(description="A topic of your own for the events role. May be repeated.")
    ] = ()
    quote_topics: Annotated[
        tuple[_Topic, ...], Meta(description="A topic of your own for the quotes role. May be repeated.")
    ] = ()
    idle: Annotated[
        Duration, Meta(description="How long analysis waits for a silent partition of your own topics.")
    ] = Duration(60)
    stall: Annotated[
        Duration,
        Meta(description="Lag without progress for this long is unhealthy; for twice as long, fatal."),
    ] = Duration(120)
    session_timeout: Annotated[
        Duration, Meta(description="How soon others take over a dead worker's partitions and analysis.")
    ] = Duration(15)
    accept_loss: Annotated[
        bool, Meta(description="Go on although Kafka has dropped records that were never counted.")
    ] = False
    worker_host: Annotated[str, Meta(description="Address for /healthz and /metrics.")] = "127.0.0.1"
    worker_port: Annotated[int, Meta(ge=0, le=65_535, description="Their port; 0 picks a free one.")] = 8781
    worker_token: Annotated[
        Secret | None, Meta(description="Bearer token for /metrics. Any address but loopback needs one.")
    ] = None
