#!/usr/bin/env bash
# Builds the archives for macOS, on amd64 and arm64, into dist/.
SUNA_SYSTEMS=darwin exec "$(dirname "$0")/build-release.sh"
