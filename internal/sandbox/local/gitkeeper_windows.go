package local

import "suna/internal/sandbox"

// A gitKeeper has no work on Windows, where commands are not confined.
type gitKeeper struct{}

func newGitKeeper(repository, *sandbox.Policy, tier, func(string)) *gitKeeper { return nil }

func (*gitKeeper) follow(sandbox.Access) epilogue { return nil }

func (*gitKeeper) close() {}
