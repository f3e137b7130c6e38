# Run this through the scripts in build/, which choose the systems.
version: 2
project_name: suna

before:
  hooks:
    - go run ./build/manual build/generated

builds:
  - &build
    id: linux
    goos: [linux]
    skip: '{{ not (contains .Env.SUNA_SYSTEMS "linux") }}'
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X suna/internal/version.release={{ .Version }}"]
  - <<: *build
    id: darwin
    goos: [darwin]
    skip: '{{ not (contains .Env.SUNA_SYSTEMS "darwin") }}'
  - <<: *build
    id: windows
    goos: [windows]
    skip: '{{ not (contains .Env.SUNA_SYSTEMS "windows") }}'

archives:
  - name_template: "suna_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - "*.md"
      - docs
      - src: build/generated/completions/*
        dst: completions
      - src: build/generated/man/*
        dst: man

checksum:
  name_template: checksums.txt

snapshot:
  # A tag's own version only for the tagged commit, with nothing changed.
  version_template: "{{ if eq .Summary .Tag }}{{ .Version }}{{ else }}{{ incminor .Version }}-dev{{ end }}"

changelog:
  disable: true

release:
  prerelease: auto
