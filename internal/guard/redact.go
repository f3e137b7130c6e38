package guard

import (
	"net/url"
	"path/filepath"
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

// EnvSecrets returns what an environment's variables hold in confidence, going by
// their names, and the passwords in its URLs. Commands may use these, but a
// command such as env, which only reads, must not show them to the model.
func EnvSecrets(env []string) (secrets []string) {
	// A shorter value may well be a word, such as the password "postgres".
	const shortest = 12
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		named := slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_KEY", "APIKEY", "_PAT"}, func(end string) bool {
			return strings.HasSuffix(strings.ToUpper(name), end)
		})
		if address, err := url.Parse(value); err == nil && address.User != nil && !named {
			_, value, named = strings.Cut(address.User.String(), ":")
		}
		if named && len(value) >= shortest && !filepath.IsAbs(value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}
