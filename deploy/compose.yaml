# A team server with two nodes. docs/team.md explains it. Put these in .env, beside this file:
#   DOMAIN=suna.example.com      a name that points at this machine, for its certificate
#   POSTGRES_PASSWORD=…          letters and digits
# and the models' keys, such as ANTHROPIC_API_KEY=…, in keys.env. If members are to have
# MCP servers, add SUNA_SECRET_KEY=… there too (openssl rand -hex 32).
name: suna

services:
  node:
    build: {context: .., dockerfile: deploy/server.Dockerfile}
    command: [serve, --listen, ":8420", --behind-proxy]
    deploy: {replicas: 2}
    restart: unless-stopped
    stop_grace_period: 40s # more than --grace
    env_file: keys.env
    environment:
      SUNA_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?}@postgres/postgres
      DOCKER_HOST: tcp://docker:2376
      DOCKER_TLS_VERIFY: "1"
      DOCKER_CERT_PATH: /certs/client
    volumes: ["./server:/etc/suna:ro", "docker-certs:/certs/client:ro"]
    networks: [front, data, sandboxes]
    healthcheck: {test: [CMD, wget, -qO-, "http://127.0.0.1:8420/healthz"], interval: 5s}
    depends_on:
      postgres: {condition: service_healthy}
      docker: {condition: service_started}

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [data]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres], interval: 2s, retries: 30}

  # The engine for the tenants' containers. It shares this machine's kernel: for
  # tenants whom you do not trust, point DOCKER_HOST at another machine instead.
  docker:
    image: docker.io/library/docker:28-dind
    command: [--icc=false]
    privileged: true
    restart: unless-stopped
    volumes: ["docker-certs:/certs/client", "sandboxes:/var/lib/docker"]
    networks: [sandboxes]

  proxy:
    image: docker.io/library/caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    configs: [{source: caddy, target: /etc/caddy/Caddyfile}]
    volumes: ["caddy:/data"]
    networks: [front]

configs:
  caddy:
    content: |
      ${DOMAIN:?} {
        respond /metrics 404
        reverse_proxy {
          dynamic a node 8420 {
            refresh 5s
          }
          lb_try_duration 10s
        }
      }

networks:
  front:
  data: {internal: true}
  sandboxes:

volumes:
  postgres:
  sandboxes:
  docker-certs:
  caddy:
