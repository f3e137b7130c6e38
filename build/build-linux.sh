#!/usr/bin/env bash
# Builds the archives for Linux, on amd64 and arm64, into dist/.
SUNA_SYSTEMS=linux exec "$(dirname "$0")/build-release.sh"
