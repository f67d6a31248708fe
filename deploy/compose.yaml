# Two Writ nodes on one Kafka broker and one ClickHouse server, for a trial on one machine.
#
#   docker compose run --rm setup    # once: makes the signing key and the workspace
#   docker compose up --wait
name: writ

x-environment: &environment
  WRIT_KAFKA: kafka:9092
  WRIT_CLICKHOUSE: clickhouse://writ:${CLICKHOUSE_PASSWORD:-writ}@clickhouse:9000/default
  WRIT_SIGNING_KEY: /keys/signing.key
  WRIT_WORKSPACE: ${WRIT_WORKSPACE:-default}

x-writ: &writ
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

services:
  # It prints an admin's API key. Its profile keeps it out of `up`, which would make another key
  # each time and leave them all in a log.
  setup:
    <<: *writ
    profiles: [setup]
    restart: "no"
    command: [keys, create, --role, admin, --name, admin]
    healthcheck: {disable: true}
    environment: *environment
    volumes: ["writ-1:/data", "keys:/keys"]

  writ-1:
    <<: *writ
    environment:
      <<: *environment
      WRIT_ADVERTISE: http://writ-1:7433
    ports: ["127.0.0.1:7433:7433"]
    volumes: ["writ-1:/data", "keys:/keys:ro"]

  writ-2:
    <<: *writ
    environment:
      <<: *environment
      WRIT_ADVERTISE: http://writ-2:7433
    ports: ["127.0.0.1:7434:7433"]
    volumes: ["writ-2:/data", "keys:/keys:ro"]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      start_period: 60s
    volumes: ["kafka:/var/lib/kafka/data"]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: writ
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:-writ}
      CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: 1
    ulimits:
      nofile: 262144
    # By name, because the server that first runs auditor.sql answers on loopback alone.
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://clickhouse:8123/ping"]
      interval: 5s
      start_period: 60s
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse/auditor.sql:/docker-entrypoint-initdb.d/auditor.sql:ro

volumes:
  keys:
  writ-1:
  writ-2:
  kafka:
  clickhouse:
