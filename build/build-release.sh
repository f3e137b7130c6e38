#!/usr/bin/env bash
# Builds an archive for each platform into dist/, with checksums.
# With --publish, also makes the GitHub release of the tag that is checked out.
set -euo pipefail
cd "$(dirname "$0")/.."

case "$*" in
  "") mode=(--snapshot) ;;
  --publish) mode=(--fail-fast) ;;
  *) echo "usage: build/build-release.sh [--publish]" >&2; exit 2 ;;
esac

version=2.11.2
goreleaser="${XDG_CACHE_HOME:-$HOME/.cache}/suna-ci/goreleaser-$version"
if [ ! -x "$goreleaser/bin/goreleaser" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create -qy -p "$goreleaser" -c conda-forge "goreleaser=$version"
  else
    GOBIN="$goreleaser/bin" go install "github.com/goreleaser/goreleaser/v2@v$version"
  fi
fi

export SUNA_SYSTEMS="${SUNA_SYSTEMS:-linux darwin windows}"
exec "$goreleaser/bin/goreleaser" release --clean --timeout 1h "${mode[@]}"
