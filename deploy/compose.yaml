# Two replicas on one PostgreSQL, behind a balancer on 127.0.0.1:50051.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) FOOTPATH_WRITE_TOKEN=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
name: footpath

services:
  balancer:
    image: haproxy:3.2
    environment:
      REPLICAS: footpath
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:50051:50051
    depends_on:
      footpath:
        condition: service_healthy
    deploy:
      resources:
        limits: {cpus: "1", memory: 512M}
    restart: unless-stopped

  footpath:
    build: ..
    # No files: push your scenes to the balancer.
    command: [serve]
    environment:
      FOOTPATH_STORE: postgres://footpath:${POSTGRES_PASSWORD:?choose one of letters and digits}@postgres/footpath
      FOOTPATH_WRITE_TOKEN: ${FOOTPATH_WRITE_TOKEN:?choose the token that editors will send}
      FOOTPATH_METRICS_LISTEN: 0.0.0.0:9090
      FOOTPATH_LOG_FORMAT: json
      FOOTPATH_SHUTDOWN_DELAY: 4s
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9090 && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q serving <&3"]
      interval: 5s
      start_period: 5m
    depends_on:
      postgres:
        condition: service_healthy
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 3G}
    read_only: true
    stop_grace_period: 15s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: footpath
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one of letters and digits}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, footpath]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

volumes:
  database:
