#!/usr/bin/env bash
# Builds the archives for Windows, on amd64 and arm64, into dist/.
SUNA_SYSTEMS=windows exec "$(dirname "$0")/build-release.sh"
