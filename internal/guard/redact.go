package guard

import (
	"slices"
	"strings"
)

// Redact replaces every occurrence of the keys in text.
func Redact(text string, keys []string) string {
	// Local servers take placeholders such as "none" or "ollama" for a key, and
	// hiding those words would garble ordinary output.
	const shortestKey = 8
	var found []string
	for _, key := range keys {
		if key = strings.TrimSpace(key); len(key) >= shortestKey && strings.Contains(text, key) {
			found = append(found, key)
		}
	}
	// The longest goes first, in case one key is part of another.
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	for _, key := range found {
		text = strings.ReplaceAll(text, key, "[redacted]")
	}
	return text
}
