# The whole service on one machine. `./make-env` writes the secrets to .env, where any other setting can be added.
# The keys that a catalogue names go in engines.env, which only the pipeline is given.
name: octavo

x-container: &container
  image: octavo:local
  pull_policy: never
  env_file: .env
  environment:
    OCTAVO_KAFKA: kafka:9092
    OCTAVO_DATABASE_URL: postgresql://octavo:${POSTGRES_PASSWORD:?run ./make-env first}@postgres:5432/octavo
    OCTAVO_BLOB_FOLDER: /data/blobs
    OCTAVO_CACHE: /data/cache
    OCTAVO_PUBLIC_URL: ${OCTAVO_PUBLIC_URL:-http://127.0.0.1:8000}
    # In .env these two are paths on the host, which are mounted here.
    OCTAVO_CATALOGUE: ${OCTAVO_CATALOGUE:+/etc/octavo/catalogue.toml}
    OCTAVO_SHOP_FOLDER: ${OCTAVO_SHOP_FOLDER:+/etc/octavo/shop}
    OCTAVO_WORKER_URL: ${OCTAVO_WORKER_URL:-http://worker:8000/v2/local}
    OCTAVO_RUNPOD_WINDOW: ${OCTAVO_RUNPOD_WINDOW:-8}
    # Those of the small model. With another engine and no catalogue, set this to `any`.
    OCTAVO_LANGUAGE_PAIRS: ${OCTAVO_LANGUAGE_PAIRS:-en:de,en:fr,en:ro}
  volumes:
    - blobs:/data/blobs
    - cache:/data/cache
    - type: bind
      source: ${OCTAVO_CATALOGUE:-/dev/null}
      target: /etc/octavo/catalogue.toml
      read_only: true
      bind: {create_host_path: false}
    - type: bind
      source: ${OCTAVO_SHOP_FOLDER:-/dev/null}
      target: /etc/octavo/shop
      read_only: true
      bind: {create_host_path: false}
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging
    driver: local

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import os, urllib.request as http;
        [http.urlopen(f"http://127.0.0.1:{os.environ['OCTAVO_PORT']}/{probe}", timeout=5) for probe in ("healthz", "readyz")]
    interval: 10s
    timeout: 15s
    start_period: 5m

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    logging: *logging
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: 1
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: PLAINTEXT
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      # Kafka's own tools would start a JVM for every check. The broker opens this port only once it can serve.
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 2m

  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *logging
    command: [postgres, --max_connections=300, --log_error_verbosity=terse]
    shm_size: 256m
    environment:
      POSTGRES_USER: octavo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-env first}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=octavo]
      interval: 5s
      start_period: 2m

  migrate:
    <<: *container
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [octavo, migrate]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  api:
    <<: *service
    command: [octavo, serve, api]
    # Loopback only: put a proxy with TLS in front of it.
    ports: ["127.0.0.1:8000:8000"]

  pipeline:
    <<: *service
    command: [octavo, serve, pipeline]
    env_file: [.env, {path: engines.env, required: false}]
    # For an engine on this machine, such as Ollama.
    extra_hosts: [host.docker.internal:host-gateway]

  billing:
    <<: *service
    command: [octavo, serve, billing]

  notifier:
    <<: *service
    command: [octavo, serve, notifier]

  reconciler:
    <<: *service
    command: [octavo, serve, reconciler]

  analytics:
    <<: *service
    command: [octavo, serve, analytics]

  worker:
    <<: *service
    command: [octavo, serve, worker]

volumes:
  blobs:
  cache:
  kafka:
  postgres:
