# `docker compose up` runs the whole stack on the demo feed. See docs/operations.md.
name: stream-stance

x-container: &container
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: ["/tmp:exec,mode=1777"]  # Kafka unpacks its compression libraries there
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  logging: {driver: local}

# These name no image, so that nothing by that name is ever pulled in place of the build.
x-ours: &ours
  <<: *container
  build: {context: ., dockerfile: services/Dockerfile}

x-settings: &settings
  STANCE_CONFIG: /etc/stance/settings.toml
  OMP_NUM_THREADS: "1"

x-kafka: &kafka
  STANCE_KAFKA: kafka:9092

x-redis: &redis
  STANCE_REDIS: redis://redis:6379
  STANCE_REDIS_PASSWORD_FILE: /secrets/redis/password

x-worker-settings: &worker-settings
  <<: [*settings, *kafka, *redis]
  STANCE_WORKER_HOST: 0.0.0.0
  STANCE_WORKER_PORT: "8781"
  STANCE_WORKER_TOKEN_FILE: /secrets/workers/token

x-timing: &timing {interval: 10s, timeout: 5s, retries: 3, start_period: 3m}

x-worker: &worker
  <<: *ours
  command: [process]
  networks: [data, monitoring]
  volumes:
    - ./deploy/stance:/etc/stance:ro
    - redis-password:/secrets/redis:ro
    - worker-token:/secrets/workers:ro
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    <<: *timing
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8781/healthz')"]

services:
  # Makes each secret once. A volume apiece lets a service read only those that it needs.
  secrets:
    <<: *ours
    restart: "no"
    network_mode: none
    entrypoint:
      - python
      - -c
      - |
        import pathlib, secrets, sys
        for file in map(pathlib.Path, sys.argv[1:]):
            if not file.exists() or not file.stat().st_size:
                file.write_text(secrets.token_hex(24) + "\n")
    command: [/secrets/redis/password, /secrets/serve/token, /secrets/workers/token, /secrets/grafana/password]
    volumes:
      - redis-password:/secrets/redis
      - serve-token:/secrets/serve
      - worker-token:/secrets/workers
      - grafana-password:/secrets/grafana

  kafka:
    <<: *container
    image: apache/kafka:4.1.1
    user: "1000:1000"
    entrypoint: [bash, /etc/stance-kafka/kafka.sh]
    command: [start]
    environment:
      KAFKA_HEAP: ${KAFKA_HEAP:-512m}
    networks: [data]
    expose: [9092, 9094]
    volumes:
      - ./deploy/kafka:/etc/stance-kafka:ro
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *timing
      test: [CMD, bash, /etc/stance-kafka/kafka.sh, ping]

  redis:
    <<: *container
    image: redis:8.2.3-alpine
    user: "999:1000"
    entrypoint: [sh, /etc/redis/redis.sh]
    command: [start]
    environment:
      REDIS_MAXMEMORY: ${REDIS_MAXMEMORY:-2gb}
    networks: [data]
    expose: [6379]
    volumes:
      - ./deploy/redis:/etc/redis:ro
      - redis-password:/secrets/redis:ro
      - redis:/data
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *timing
      test: [CMD, sh, /etc/redis/redis.sh, ping]

  # It opens no port. It exits when it cannot go on, and StanceNoInput tells of a silent source.
  ingest:
    <<: *ours
    command: [ingest, "${SOURCE:-demo}"]
    environment:
      <<: [*settings, *kafka]
    networks: [data, outside]
    volumes:
      - ./deploy/stance:/etc/stance:ro
    depends_on:
      kafka: {condition: service_healthy}

  events:
    <<: *worker
    environment:
      <<: *worker-settings
      STANCE_ROLES: events
    expose: [8781]

  quotes:
    <<: *worker
    environment:
      <<: *worker-settings
      STANCE_ROLES: quotes
    expose: [8781]
    cpus: ${QUOTE_CPUS:-1}  # the model takes a thread for each

  analysis:
    <<: *worker
    environment:
      <<: *worker-settings
      STANCE_ROLES: analysis
    expose: [8781]

  serve:
    <<: *ours
    command: [serve]
    environment:
      <<: [*settings, *redis]
      STANCE_HOST: 0.0.0.0
      STANCE_PORT: "8780"
      STANCE_TOKEN_FILE: /secrets/serve/token
    networks: [data, monitoring]
    ports: ["127.0.0.1:${PAGE_PORT:-8780}:8780"]
    volumes:
      - ./deploy/stance:/etc/stance:ro
      - redis-password:/secrets/redis:ro
      - serve-token:/secrets/serve:ro
    depends_on:
      redis: {condition: service_healthy}
    healthcheck:
      <<: *timing
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8780/healthz')"]

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    entrypoint: [prometheus]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=0.0.0.0:9090
    networks: [monitoring]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - serve-token:/secrets/serve:ro
      - worker-token:/secrets/workers:ro
      - prometheus:/prometheus
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *timing
      test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", "1"]

  alertmanager:
    <<: *container
    image: prom/alertmanager:v0.28.1
    entrypoint: [alertmanager]
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=0.0.0.0:9093
      - --cluster.listen-address=
    networks: [monitoring]
    ports: ["127.0.0.1:${ALERTMANAGER_PORT:-9093}:9093"]
    volumes:
      - ./deploy/prometheus:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *timing
      test: [CMD, amtool, --alertmanager.url=http://127.0.0.1:9093, cluster, show]

  grafana:
    <<: *container
    image: grafana/grafana:12.3.1
    networks: [monitoring]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/grafana.ini:/etc/grafana/grafana.ini:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana-password:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    depends_on:
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *timing
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  data: {internal: true}  # Kafka has no password: only our own services and Redis are on it
  monitoring:
  outside:

volumes:
  kafka:
  redis:
  prometheus:
  alertmanager:
  grafana:
  redis-password:
  serve-token:
  worker-token:
  grafana-password:
