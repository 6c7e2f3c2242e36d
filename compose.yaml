# Set DOMAIN, DATABASE_PASSWORD and TILES in a file named .env. See docs/deployment.md.
x-lensgrading: &lensgrading
  build: .
  restart: unless-stopped
  environment:
    LENSGRADING_URL: https://${DOMAIN:?}
    LENSGRADING_IMPORT_ROOTS: /tiles
    DATABASE_URL: postgres://lensgrading@database/lensgrading
    PGPASSWORD: ${DATABASE_PASSWORD:?}
    CELERY_BROKER_URL: redis://broker/0
  volumes:
    - home:/data
    - ${TILES:?}:/tiles:ro
  depends_on:
    migrate: {condition: service_completed_successfully}
    broker: {condition: service_started}

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOMAIN} --to web:8000
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
  web:
    <<: *lensgrading
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/health/')"]
  worker:
    <<: *lensgrading
    command: lensgrading worker
  migrate:
    <<: *lensgrading
    command: lensgrading migrate
    restart: "no"
    depends_on:
      database: {condition: service_healthy}
  database:
    image: postgres:17
    command: postgres -c random_page_cost=1.1 -c shared_buffers=1GB
    shm_size: 1gb
    restart: unless-stopped
    environment:
      POSTGRES_USER: lensgrading
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, localhost, -U, lensgrading]
      interval: 2s
      retries: 30
  broker:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""

volumes:
  certificates:
  database:
  home:
