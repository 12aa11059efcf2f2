# Benthoscope on one server. docs/server/deploying.md says how to make the .env file with its secrets.
name: benthoscope

x-hardened: &hardened
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-settings: &settings
  BENTHOSCOPE_HOST: 0.0.0.0
  BENTHOSCOPE_METRICS_PORT: 9090
  BENTHOSCOPE_DATA_DIR: /data
  BENTHOSCOPE_SERVICE_TOKEN: ${BENTHOSCOPE_SERVICE_TOKEN:?}
  BENTHOSCOPE_S3_ENDPOINT: minio:9000
  BENTHOSCOPE_S3_SECURE: "false"
  BENTHOSCOPE_S3_ACCESS_KEY: benthoscope
  BENTHOSCOPE_S3_SECRET_KEY: ${MINIO_PASSWORD:?}

x-database: &database
  BENTHOSCOPE_DATABASE_URL: postgresql://benthoscope:${POSTGRES_PASSWORD:?}@postgres:5432/benthoscope

x-served: &served
  BENTHOSCOPE_SERVING_ADDRESS: unix:/serving/grpc.sock
  BENTHOSCOPE_SERVING_DIR: /serving

x-service: &service
  <<: *hardened
  image: benthoscope:0.9.0
  pull_policy: never
  stop_grace_period: 40s
  depends_on: &migrated
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/readyz')"]
    start_period: 90s

x-detection: &detection
  <<: *service
  command: [service, detection]
  environment:
    <<: [*settings, *served]
    BENTHOSCOPE_DETECTION_ADDRESS: 0.0.0.0:50053
  networks:
    default: {aliases: [detection]}

# TensorFlow Serving checks no credential, so it gets a socket and no network.
x-sidecar: &sidecar
  <<: *hardened
  image: tensorflow/serving:2.20.0
  user: 10001:10001
  network_mode: none
  environment:
    TF_FORCE_GPU_ALLOW_GROWTH: "true" # or the first one takes all of a shared GPU's memory
    NVIDIA_TF32_OVERRIDE: "0" # TF32 rounds too coarsely for novelty scores on smooth seabed
  entrypoint: [tensorflow_model_server]
  command:
    - --port=0
    - --grpc_socket_path=/serving/grpc.sock
    - --model_config_file=/etc/serving/models.config
    - --max_num_load_retries=0
  configs:
    - {source: no-models, target: /etc/serving/models.config}

services:
  gateway:
    <<: *service
    command: [service, gateway]
    ports: ["${BENTHOSCOPE_LISTEN:-127.0.0.1:8642}:8642"]
    environment:
      <<: [*settings, *database]
      BENTHOSCOPE_PORT: 8642
      BENTHOSCOPE_TOKEN: ${BENTHOSCOPE_TOKEN:?}
      BENTHOSCOPE_NOVELTY_ADDRESS: novelty:50051
      BENTHOSCOPE_TRAINING_ADDRESS: training:50052
      BENTHOSCOPE_DETECTION_ADDRESS: detection:50053
      BENTHOSCOPE_PATIENCE_S: 600
      BENTHOSCOPE_TASKS_PER_USER: 2
      # A proxy on the host arrives from Docker's bridge.
      BENTHOSCOPE_TRUSTED_PROXIES: ${BENTHOSCOPE_TRUSTED_PROXIES:-["172.16.0.0/12"]}
      BENTHOSCOPE_ALLOWED_BUCKETS: ${BENTHOSCOPE_ALLOWED_BUCKETS:-}
      BENTHOSCOPE_ALLOWED_HOSTS: ${BENTHOSCOPE_ALLOWED_HOSTS:-}

  migrate:
    <<: *hardened
    image: benthoscope:0.9.0
    build: {context: ., target: benthoscope, args: {EXTRAS: "${BENTHOSCOPE_EXTRAS:-}"}}
    restart: "no"
    command: [migrate]
    environment:
      <<: [*settings, *database]
    depends_on:
      postgres: {condition: service_healthy}
      minio: {condition: service_healthy}

  training:
    <<: *service
    command: [service, training]
    environment:
      <<: *settings
      BENTHOSCOPE_TRAINING_ADDRESS: 0.0.0.0:50052

  novelty:
    <<: *service
    command: [service, novelty]
    environment:
      <<: [*settings, *served]
      BENTHOSCOPE_NOVELTY_ADDRESS: 0.0.0.0:50051
    volumes: [novelty:/serving]
    depends_on: {<<: *migrated, novelty-serving: {condition: service_started}}
  novelty-serving: {<<: *sidecar, volumes: [novelty:/serving]}

  # A replica is a pair with a volume of its own, so add a pair rather than scale one.
  detection-1:
    <<: *detection
    volumes: [detection-1:/serving]
    depends_on: {<<: *migrated, detection-1-serving: {condition: service_started}}
  detection-1-serving: {<<: *sidecar, volumes: [detection-1:/serving]}
  detection-2:
    <<: *detection
    volumes: [detection-2:/serving]
    depends_on: {<<: *migrated, detection-2-serving: {condition: service_started}}
  detection-2-serving: {<<: *sidecar, volumes: [detection-2:/serving]}

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: benthoscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [records:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=benthoscope]
      interval: 5s
      retries: 30

  minio:
    <<: *hardened
    build: {context: ., target: minio}
    entrypoint: [minio]
    command: [server, /data, --address, "0.0.0.0:9000", --quiet]
    environment:
      MINIO_ROOT_USER: benthoscope
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: [objects:/data]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9000/minio/health/cluster')"]
      interval: 5s
      retries: 30

configs:
  no-models: {file: deploy/helm/benthoscope/files/models.config}

volumes:
  records:
  objects:
  novelty:
  detection-1:
  detection-2:
