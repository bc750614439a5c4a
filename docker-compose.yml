# FILONE_API_KEYS=me:$(openssl rand -hex 24) docker compose up
name: filone

x-filone: &filone
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

x-settings: &settings
  FILONE_REDIS_URL: redis://redis:6379/0
  FILONE_STORAGE_MB: ${FILONE_STORAGE_MB:-}
  FILONE_OWNER_STORAGE_MB: ${FILONE_OWNER_STORAGE_MB:-}

services:
  redis:
    image: redis:8
    command: >-
      redis-server --appendonly yes --appendfsync always --save ""
      --aof-use-rdb-preamble no --auto-aof-rewrite-min-size 1gb --maxmemory-policy noeviction
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 5m

  api:
    <<: *filone
    command: filone api --host 0.0.0.0 --port 8000
    environment:
      <<: *settings
      FILONE_API_KEYS: ${FILONE_API_KEYS:?set it to owner:key}
      FILONE_METRICS_KEY: ${FILONE_METRICS_KEY:-}
      FILONE_WEBHOOK_HOSTS: ${FILONE_WEBHOOK_HOSTS:-}
    ports:
      - "${FILONE_PORTS:-8000}:8000"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      start_period: 30s

  worker:
    <<: *filone
    command: filone worker
    environment:
      <<: *settings
      FILONE_WORKERS: ${FILONE_WORKERS:-}
      FILONE_WORKER_MEMORY_MB: ${FILONE_WORKER_MEMORY_MB:-}
    healthcheck:
      test: ["CMD", "filone", "worker", "--check"]
      interval: 30s
      start_period: 2m

volumes:
  redis:
