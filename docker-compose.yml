x-numerant: &numerant
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  volumes:
    - data:/data

services:
  api:
    <<: *numerant
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000
    environment:
      # Safe only while the port above is published on 127.0.0.1. To open it wider, remove this line.
      NUMERANT_TREAT_AS_LOOPBACK: "true"
      NUMERANT_API_KEY: ${NUMERANT_API_KEY:-}

  worker:
    <<: *numerant
    command: [worker]
    depends_on:
      - api
    healthcheck:
      disable: true

volumes:
  data:
