# Two replicas on PostgreSQL, in front of the example help desk. See docs/operations.md.
x-replica: &replica
  build: .
  command: [serve, --config, /app/examples/replicas/readback.yaml]
  environment:
    HOST: 0.0.0.0
    DATA: /data
    READBACK_STORE: postgres://readback:${POSTGRES_PASSWORD:?}@postgres/readback
    BOT_KEY: ${BOT_KEY:?}
    WORKFLOW_KEY: ${WORKFLOW_KEY:?}
    ONCALL_KEY: ${ONCALL_KEY:?}
    CONTROLLER_KEY: ${CONTROLLER_KEY:?}
  volumes: ["data:/data"]
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  # Longer than `deadline`, so that running writes finish.
  stop_grace_period: 60s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  readback-1:
    <<: *replica
    ports: ["127.0.0.1:8750:8750"]
  readback-2:
    <<: *replica
    ports: ["127.0.0.1:8751:8750"]
  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: readback
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it first sets itself up, the server listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, readback]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  postgres:
