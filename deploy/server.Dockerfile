# A node of the team server. Build it from the repository's root:
#   docker build -f deploy/server.Dockerfile -t suna-server .
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /suna .

# This image has the docker and ssh commands, which reach the sandboxes.
FROM docker.io/library/docker:28-cli
RUN apk add --no-cache tzdata && adduser -D suna
COPY --from=build /suna /usr/local/bin/suna
USER suna
ENV SUNA_HOME=/etc/suna
ENTRYPOINT ["suna"]
