"""Running on Kafka: `ingest` sends sources to topics, and the Faust workers of `process` count them."""
