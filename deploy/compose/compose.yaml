# Tenet on one machine. docs/deployment.md has the steps.
name: tenet

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # It rotates, and the default does not.

x-tenet: &tenet
  <<: *service
  image: tenet:local
  pull_policy: never # A registry's image of this name would be a stranger's.
  init: true
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 75s
  env_file: .env
  environment:
    TENET_PUBLIC_URL: ${TENET_PUBLIC_URL:?run ./new-env first}
    TENET_SECRET_KEY: ${TENET_SECRET_KEY:?run ./new-env first}
    DATABASE_URL: postgresql://tenet:${DATABASE_PASSWORD:?run ./new-env first}@postgres:5432/tenet
    REDIS_URL: redis://:${VALKEY_PASSWORD:?run ./new-env first}@valkey:6379/0
    FORWARDED_ALLOW_IPS: "*" # The web server publishes no port, so requests come through the proxy.
  volumes: ["home:/var/lib/tenet"]
  tmpfs: [/tmp]
  networks: [default, data]
  depends_on:
    migrate: { condition: service_completed_successfully }

services:
  migrate:
    <<: *tenet
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
      args:
        EXTRAS: ${EXTRAS:-}
        TENET_CUSTOM_EMBEDDER: ${TENET_CUSTOM_EMBEDDER:-}
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }

  web:
    <<: *tenet
    command: [web, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 15s
      start_period: 2m

  worker:
    <<: *tenet
    command: [worker, --queues, "turns,sends"]

  indexer:
    <<: *tenet
    command: [worker, --queues, indexing]
    cpu_shares: 128 # Of 1024. A process's own priority counts only inside its container.

  gateway:
    <<: *tenet
    command: [gateway]

  scheduler:
    <<: *tenet
    command: [scheduler]

  grpc:
    <<: *tenet
    profiles: [grpc]
    command: [grpc, --host, 0.0.0.0, --port, "50051"]

  proxy:
    <<: *service
    image: caddy:2
    read_only: true
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    stop_grace_period: 75s
    environment:
      TENET_PUBLIC_URL: ${TENET_PUBLIC_URL}
      WEB_ADDRESS: web:8000
      GRPC_ADDRESS: grpc:50051
    # IPv4 only: Docker would relay IPv6 itself, and all of those visitors would share one address.
    ports: ["0.0.0.0:80:80", "0.0.0.0:443:443", "0.0.0.0:443:443/udp"]
    volumes:
      - ../Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs: [/config]

  postgres:
    <<: *service
    image: pgvector/pgvector:pg18-trixie
    command:
      - postgres
      - --max_connections=200
      - --random_page_cost=1.1
      - --shared_buffers=256MB
    environment:
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    shm_size: 1gb # Vector indexes are built in shared memory.
    stop_grace_period: 75s
    volumes:
      - ./database.sql:/docker-entrypoint-initdb.d/database.sql:ro
      - database:/var/lib/postgresql
    networks: [data]
    healthcheck:
      # Over TCP, which opens only once database.sql has run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tenet]
      interval: 5s
      start_period: 5m

  valkey:
    <<: *service
    image: valkey/valkey:9
    # It keeps nothing on disk, since promised work is in PostgreSQL.
    command: [valkey-server, --maxmemory-policy, noeviction, --save, "", --requirepass, "${VALKEY_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD}
    networks: [data]
    healthcheck:
      test: [CMD, valkey-cli, -e, ping]
      interval: 5s

networks:
  data:
    internal: true

volumes:
  certificates:
  database:
  home:
