package config

import (
	"runtime"
	"slices"
	"strings"
)

// Env is a client's environment, as NAME=value pairs. The daemon does a user's
// work with it, never with its own.
type Env []string

// Get returns the value of a variable, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, pair := range slices.Backward(e) {
		if key, value, _ := strings.Cut(pair, "="); sameName(key, name) {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(names, func(name string) bool { return sameName(key, name) })
	})
}

// Home returns the user's home folder.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
