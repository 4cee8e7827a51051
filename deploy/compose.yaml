# Bryony on one machine, with PostgreSQL and a TLS proxy. docs/operator/README.md says what to put in .env beside this file.
name: bryony

x-bryony: &bryony
  image: bryony
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [books]

x-as-owner: &as-owner
  BRYONY_DATABASE_URL: postgresql://bryony_owner@postgres:5432/bryony
  BRYONY_GRANT: bryony_service
  PGPASSWORD: ${OWNER_PASSWORD:?set it in .env}

x-logging: &logging
  driver: local

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=4GB, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --data-checksums
      OWNER_PASSWORD: ${OWNER_PASSWORD:?set it in .env}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    shm_size: 256m
    healthcheck:
      # Over TCP, since the server that runs roles.sql listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 300
    stop_grace_period: 2m
    networks: [books]
    logging: *logging

  migrate:
    <<: *bryony
    build:
      context: ..
      dockerfile: deploy/Containerfile
    pull_policy: build
    command: [migrate]
    environment: *as-owner
    depends_on:
      postgres: {condition: service_healthy}

  bryony:
    <<: *bryony
    restart: unless-stopped
    environment:
      BRYONY_DATABASE_URL: postgresql://bryony_service@postgres:5432/bryony
      BRYONY_PUBLIC_URL: https://${DOMAIN:?set it in .env}
      BRYONY_BACKUP_DIR: /var/backups/bryony
      PGPASSWORD: ${SERVICE_PASSWORD:?set it in .env}
    volumes:
      - data:/var/lib/bryony
      - ${BACKUPS:-backups}:/var/backups/bryony
    depends_on:
      migrate: {condition: service_completed_successfully}
    # 20 seconds for the requests under way, and 60 for a backup that is owed.
    stop_grace_period: 90s
    networks: [books, front]
    logging: *logging

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:?set it in .env}
      UPSTREAM: bryony:8000
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      bryony: {condition: service_healthy}
    networks: [front]
    logging: *logging

  # Only on request: docker compose run --rm -T restore - < FILE
  restore:
    <<: *bryony
    profiles: [restore]
    entrypoint: [bryony, restore]
    environment: *as-owner
    volumes:
      - data:/var/lib/bryony
    depends_on:
      postgres: {condition: service_healthy}

networks:
  books: {internal: true}
  front: {}

volumes:
  postgres: {}
  data: {}
  backups: {}
  certificates: {}
