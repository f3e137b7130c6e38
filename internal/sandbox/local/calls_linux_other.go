//go:build linux && !amd64 && !arm64

package local

// auditArch is zero where the filters were never tried, and so no tier is offered.
const auditArch = 0

func olderFolderCalls() []writeCall { return nil }

func olderAttributeCalls() []writeCall { return nil }
