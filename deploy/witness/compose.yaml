# A witness, on a machine that the house's people cannot reach. In this folder:
#
#   docker compose run --rm key    # prints the key that the house's owner must appoint
#
# Then put HOUSE_URL and HOUSE_KEY in .env, and the token in a file `token` that user 10001 can read, and
#
#   docker compose up --detach     # its status page is at http://127.0.0.1:8001
#
# Leave the volume out of every backup.
name: bryony-witness

x-bryony: &bryony
  image: bryony
  build:
    context: ../..
    dockerfile: deploy/Containerfile
  pull_policy: build
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/var/lib/bryony

services:
  witness:
    <<: *bryony
    command: [witness]
    restart: unless-stopped
    environment:
      BRYONY_HOUSE_URL: ${HOUSE_URL:-}
      BRYONY_KEY: ${HOUSE_KEY:-}
      BRYONY_TOKEN_FILE: /run/secrets/token
    secrets: [token]
    ports: ["127.0.0.1:8001:8000"]
    logging:
      driver: local

  key:
    <<: *bryony
    profiles: [key]
    command: [witness-key]
    network_mode: none

secrets:
  token: {file: ./token}

volumes:
  data: {}
