# PostgreSQL, two replicas behind nginx, Prometheus and Grafana. From the project's root:
#   docker compose -f docker-compose.yml -f deploy/compose.yml up
# Paths are relative to the first file. docs/alerts.md lists the variables to set.
services:
  scoreline:
    deploy:
      replicas: 2
      resources:
        limits:
          memory: ${REPLICA_MEMORY:-2g} # with no limit, each would budget all of the host's
    ports: !reset []
    volumes: !reset []
    environment:
      SCORELINE_DATABASE_URL: postgresql://scoreline@postgres/scoreline
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a random secret}
      SCORELINE_TOKEN: ${SCORELINE_TOKEN:?set it to a random secret}
      SCORELINE_READ_TOKEN: ${SCORELINE_READ_TOKEN:?set it to a random secret}
      SCORELINE_WORKERS: 2 # each has up to 31 connections to PostgreSQL
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    command: [postgres, -c, max_connections=150]
    environment:
      POSTGRES_USER: scoreline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a random secret}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scoreline]
      interval: 2s
      retries: 30
    restart: unless-stopped

  nginx:
    image: nginx:1.28
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      - scoreline
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets:
      - read_token
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.4.0
    ports:
      - "127.0.0.1:3000:3000"
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: yesoreyeram-infinity-datasource@3.11.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a random secret}
      SCORELINE_READ_TOKEN: ${SCORELINE_READ_TOKEN:?set it to a random secret}
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/scoreline.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/scoreline.yml:ro
      - ./deploy/grafana/monitor.json:/etc/grafana/dashboards/monitor.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

secrets:
  read_token:
    environment: SCORELINE_READ_TOKEN

volumes:
  postgres:
  prometheus:
  grafana:
