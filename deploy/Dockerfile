# The base image for Suna's docker and daytona sandboxes; see docs/remote.md.
#   docker build -t suna-sandbox deploy
ARG BASE=docker.io/library/debian:bookworm-slim
FROM $BASE

# en_US.UTF-8 is there for scripts that ask for it by name.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl git jq locales make procps python3 python3-pip python3-venv sudo unzip \
 && localedef -i en_US -f UTF-8 en_US.UTF-8 \
 && rm -rf /var/lib/apt/lists/*
ENV LANG=C.UTF-8

# One user owns the workspace, receives uploads and runs commands. Leave out the
# sudoers line if the agent should not install system packages.
RUN useradd --create-home --shell /bin/bash --uid 1000 suna \
 && echo 'suna ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/suna \
 && install -d -o suna -g suna /workspace
USER suna
WORKDIR /workspace
CMD ["sleep", "infinity"]
