# A server and a worker on PostgreSQL, for a proxy on the host that ends TLS.
# The command line: docker compose exec server iwant doctor
# Not run by our tests, which have no container engine.
x-iwant: &iwant
  build: { context: ../.., dockerfile: examples/deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  environment:
    IWANT_DATABASE_URL: postgres://iwant:${POSTGRES_PASSWORD:?letters and digits}@postgres/iwant
    IWANT_SECRET_KEY: ${IWANT_SECRET_KEY:?make one with openssl rand -base64 32}
    IWANT_PUBLIC_URL: ${IWANT_PUBLIC_URL:?such as https://demand.shop.example}
    IWANT_SMTP_URL: ${IWANT_SMTP_URL:-}
    IWANT_BEHIND_PROXY: "true"
    # The host reaches a published port from the gateway of the network below.
    IWANT_TRUSTED_PROXIES: 172.29.0.1
  volumes: [data:/data]

services:
  server:
    <<: *iwant
    command: [iwant-server, --no-worker]
    ports: ["127.0.0.1:8080:8080"]
  worker:
    <<: *iwant
    command: [iwant-worker]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: iwant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, iwant]
      interval: 2s
      retries: 30
    volumes: [postgres:/var/lib/postgresql/data]

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.0.0/24, gateway: 172.29.0.1 }]

volumes:
  data:
  postgres:
