# A portal and two workers on PostgreSQL and Redis. See docs/operators/installing.md.

x-berth: &berth
  image: berth
  env_file: berth.env
  environment:
    BERTH_DATA: /var/lib/berth
    BERTH_LISTEN: 0.0.0.0:8080
    BERTH_DATABASE_URL: postgres://berth:${POSTGRES_PASSWORD:?set it in .env}@postgres/berth?sslmode=disable
    BERTH_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  volumes:
    - data:/var/lib/berth
    - backups:/var/backups/berth
  networks: [default, storage]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  portal:
    <<: *berth
    # It serves BERTH_SESSIONS_URL too, and reaches the sites itself for notebooks and files, with the SSH keys in the data volume.
    command: [serve, --no-workers]
    ports: ["127.0.0.1:8080:8080"] # for a proxy with TLS on this machine
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 15s

  worker:
    <<: *berth
    command: [worker]
    deploy: {replicas: 2}

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: berth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [storage]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, berth]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7
    # It only delivers, and what it loses is found again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    networks: [storage]
    restart: unless-stopped

networks:
  storage: {internal: true}

volumes:
  data: {}
  backups: {}
  postgres: {}
