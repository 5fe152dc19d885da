#!/usr/bin/env bash
# Runs Kafka in the apache/kafka image. The image's own scripts write to its root, which is read-only here.
set -euo pipefail

properties=/etc/stance-kafka/server.properties
java=(java "-Xmx$KAFKA_HEAP" -XX:+ExitOnOutOfMemoryError -Djava.net.preferIPv4Stack=true)
java+=(-Dlog4j2.level=WARN -cp "/opt/kafka/libs/*")

case "${1:-}" in
  start)
    # The id is no secret. It must only be the same at each start.
    "${java[@]}" kafka.tools.StorageTool format --ignore-formatted \
      --cluster-id c3RyZWFtLXN0YW5jZS0wMQ --config "$properties"
    exec "${java[@]}" kafka.Kafka "$properties"
    ;;
  ping)
    exec 3<>/dev/tcp/127.0.0.1/9092
    ;;
  *)
    echo "Usage: kafka.sh start|ping" >&2
    exit 2
    ;;
esac
