# docker compose up -d --wait                              the service on 127.0.0.1:8000, and PostgreSQL
# docker compose exec voxgate voxgate keys show-admin      the admin key
# docker compose --profile replicas up -d --wait           three replicas behind a proxy on 127.0.0.1:8080
# Settings go in a file named .env, beside this one. See docs/deployment.md.
name: voxgate

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *confined
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    PGPASSFILE: /run/database/pgpass
    VOXGATE_DATABASE_URL: postgresql://voxgate@database/voxgate
    VOXGATE_DATA_DIR: /data
    VOXGATE_HOST: "0.0.0.0"
    VOXGATE_PORT: "8000"
    VOXGATE_NEURAL_MODEL: ${VOXGATE_NEURAL_MODEL:-auto}
  volumes:
    - keys:/data
    - models:/models
    - database-password:/run/database:ro
  networks: [default, database]
  stop_grace_period: 30s
  depends_on:
    database:
      condition: service_healthy

services:
  voxgate:
    <<: *replica
    ports: ["127.0.0.1:${VOXGATE_PORT:-8000}:8000"]

  database:
    image: postgres:17-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=1000] # a worker uses up to a dozen
    shm_size: 256mb
    environment:
      POSTGRES_USER: voxgate
      POSTGRES_PASSWORD_FILE: /run/database/password
    volumes:
      - database:/var/lib/postgresql/data
      - database-password:/run/database:ro
    networks: [database]
    healthcheck:
      # Over TCP, because the server that runs during the first start's set-up listens on a socket file alone.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, voxgate]
      interval: 3s
      start_period: 60s
    depends_on:
      database-password:
        condition: service_completed_successfully

  # Makes the password once, and writes it in the two forms that the server and its clients read.
  database-password:
    image: debian:bookworm-slim
    network_mode: none
    working_dir: /run/database
    volumes:
      - database-password:/run/database
    command:
      - sh
      - -euc
      - |
        umask 077
        if [ ! -s password ]; then
          od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n' > draft
          sync draft
          mv draft password
        fi
        printf '*:*:*:voxgate:%s\n' "$$(cat password)" > draft
        chown "$$1" draft
        mv draft pgpass
      - database-password
      - "10001:10001"

  replica-2:
    <<: *replica
    profiles: [replicas]

  replica-3:
    <<: *replica
    profiles: [replicas]

  proxy:
    <<: *confined
    profiles: [replicas]
    image: caddy:2
    user: "10001:10001"
    cap_add: [NET_BIND_SERVICE] # the image's binary does not start without it
    environment:
      REPLICAS: voxgate:8000 replica-2:8000 replica-3:8000
      XDG_CONFIG_HOME: /tmp
      XDG_DATA_HOME: /tmp
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro,z
    ports: ["127.0.0.1:${PROXY_PORT:-8080}:8080"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 10s
      start_period: 120s
    depends_on: [voxgate, replica-2, replica-3]

networks:
  database:
    internal: true

volumes:
  database:
  database-password:
  keys: # the admin and encryption keys; without the second, the stored audio and models cannot be read
  models: # the neural model, once downloaded
