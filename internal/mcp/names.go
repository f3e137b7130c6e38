package mcp

import (
	"slices"
	"strings"
)

// Providers take a tool's name only if it has at most 64 letters, digits, _ and -.
const (
	maxAlias      = 64
	maxServerPart = 32
)

func tame(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// mark cuts a name to a length, ending it with a digest of what it stands for.
func mark(name, original string, length int) string {
	const digits = 6
	return name[:min(len(name), length-digits-1)] + "-" + digest(original)[:digits]
}

// aliasPrefix starts the aliases of one server's tools, and of no other's.
func aliasPrefix(server string) string {
	part := strings.Join(strings.FieldsFunc(tame(server), func(r rune) bool { return r == '_' }), "_")
	if part != server || len(part) > maxServerPart {
		part = mark(part, server, maxServerPart)
	}
	return "mcp__" + part + "__"
}

// giveAliases names a server's tools, and drops any that repeats a name.
func giveAliases(server string, tools []*remoteTool) []*remoteTool {
	listed, alike := map[string]bool{"": true}, map[string]int{}
	tools = slices.DeleteFunc(tools, func(t *remoteTool) bool {
		repeated := listed[t.Name]
		if listed[t.Name] = true; !repeated {
			alike[tame(t.Name)]++
		}
		return repeated
	})
	prefix := aliasPrefix(server)
	for _, t := range tools {
		tamed := tame(t.Name)
		if t.Alias = prefix + tamed; len(t.Alias) > maxAlias || tamed != t.Name && alike[tamed] > 1 {
			t.Alias = mark(t.Alias, t.Name, maxAlias)
		}
	}
	return tools
}
