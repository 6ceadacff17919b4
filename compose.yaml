# One machine. See docs/guides/deployment.md. `.env` holds POSTGRES_PASSWORD, and any setting or model key.
name: viver

x-viver: &viver
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://viver:${POSTGRES_PASSWORD:?Set it in .env}@postgres/viver
    CELERY_BROKER_URL: redis://valkey/0
  volumes: ["home:/data"]
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }

services:
  web:
    <<: *viver
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/healthz')"]

  worker:
    <<: *viver
    command: [worker, --queue, cpu]

  gpu-worker:
    <<: *viver
    profiles: [gpu]
    build:
      context: .
      args: { EXTRAS: "oidc,s3,train" }
    command: [worker, --queue, gpu]
    shm_size: 8g
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [-c, max_connections=200, -c, work_mem=32MB]
    shm_size: 256m
    environment:
      POSTGRES_USER: viver
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, viver]
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, ""]

volumes:
  home:
  database:
