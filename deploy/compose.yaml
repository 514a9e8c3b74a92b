# weir and one Kafka broker, for trying them together. docs/installing.md has the commands.
name: weir

services:
  weir:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      WEIR_ROOT_PASSWORD: ${WEIR_ROOT_PASSWORD:?set it to the password that root is to have}
    # weir stays within 80% of this.
    mem_limit: 2g
    ports:
      - 127.0.0.1:4566:4566
      - 127.0.0.1:5691:5691
    volumes:
      - weir:/var/lib/weir
    depends_on:
      kafka:
        condition: service_healthy

  # It is kafka:19092 to weir, and localhost:9092 to programs on the host.
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      # Sinks write in transactions, whose log would otherwise want three brokers.
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

volumes:
  weir:
  kafka:
