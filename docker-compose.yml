# No secret has a default. Put the four below in .env, each from `openssl rand -hex 32`.
name: weir

services:
  weir:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    environment:
      WEIR_GATEWAY_PORT: 8081
      WEIR_DATABASE_URL: postgres://weir:${WEIR_POSTGRES_PASSWORD:?set it in .env}@postgres:5432/weir
      WEIR_ADMIN_TOKEN: ${WEIR_ADMIN_TOKEN:?set it in .env}
      WEIR_MASTER_KEY: ${WEIR_MASTER_KEY:?set it in .env}
    volumes:
      - weir:/data
    depends_on:
      postgres:
        condition: service_healthy
      s3:
        condition: service_started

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

  # Holds the bucket `lake`. Weir reaches it at http://s3:9000, with the access key `weir`.
  s3:
    image: ${WEIR_S3_IMAGE:-quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z}
    restart: unless-stopped
    entrypoint: [sh, -c, 'mkdir -p /data/lake && exec minio server /data']
    ports:
      - 127.0.0.1:9000:9000
    environment:
      MINIO_ROOT_USER: weir
      MINIO_ROOT_PASSWORD: ${WEIR_S3_PASSWORD:?set it in .env}
    volumes:
      - s3:/data

volumes:
  weir:
  postgres:
  s3:
