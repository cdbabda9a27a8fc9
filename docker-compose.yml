# No secret has a default. Put the three below in .env, each from `openssl rand -hex 32`.
name: weir

services:
  weir:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8080:8080
    environment:
      WEIR_DATABASE_URL: postgres://weir:${WEIR_POSTGRES_PASSWORD:?set it in .env}@postgres:5432/weir
      WEIR_ADMIN_TOKEN: ${WEIR_ADMIN_TOKEN:?set it in .env}
      WEIR_MASTER_KEY: ${WEIR_MASTER_KEY:?set it in .env}
    volumes:
      - weir:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: weir
      POSTGRES_PASSWORD: ${WEIR_POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, weir]
      interval: 2s
      retries: 30

volumes:
  weir:
  postgres:
