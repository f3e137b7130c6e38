//go:build unix

package local

import (
	"cmp"
	"fmt"
	"strings"

	"suna/internal/config"
)

func findShell(env config.Env) (name, path string) {
	if path := cmp.Or(lookPath(env, "bash"), executable(env, "/bin/bash")); path != "" {
		return "bash", path
	}
	return "sh", "/bin/sh"
}

func shellArgs(shell, script string) []string {
	// Linux takes at most 128 KB in one argument, but megabytes in several.
	const longest = 100_000
	if len(script) <= longest {
		return []string{shell, "-c", script}
	}
	var parts, names []string
	for start := 0; start < len(script); start += longest {
		parts = append(parts, script[start:min(start+longest, len(script))])
		names = append(names, fmt.Sprintf("${%d}", len(parts)))
	}
	return append([]string{shell, "-c", `eval "set --;` + strings.Join(names, "") + `"`, shell}, parts...)
}
