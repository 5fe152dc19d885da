"""What a worker says of itself. The results' metrics come from `serve`."""

from prometheus_client import Counter, Gauge

LAG = Gauge(
    "stance_consumer_lag_records",
    "Kafka records not yet counted, in the partitions that this worker holds.",
    ["topic", "partition"],
)
RECORDS = Counter("stance_consumer_records", "Kafka records counted by this worker.", ["topic"])
DEAD_LETTERS = Counter("stance_dead_letters", "Records sent to the dead-letter topic.", ["reason"])
HEALTHY = Gauge("stance_worker_healthy", "1 while /healthz answers 200.")
LEASE_HELD = Gauge("stance_analysis_lease_held", "1 on the worker that runs analysis now.")
