package config

import (
	"reflect"
	"strings"
	"unicode"

	"suna/internal/i18n"
)

// Credentials is the content of credentials.toml, by provider in lower case.
type Credentials map[string]Credential

// A Credential is one provider's key.
type Credential struct {
	APIKey string `toml:"api_key,omitempty"`
	// Host is the only server that the key is sent to. When it is empty, the
	// provider's settings decide.
	Host string `toml:"host,omitempty"`
	// OAuth is set instead in the table of an MCP server.
	OAuth *Token `toml:"oauth,omitempty,inline"`
}

// LoadCredentials reads a file of keys, which may be missing, and warns of the
// names in it that it does not know.
func LoadCredentials(path string) (keys Credentials, warnings []string, err error) {
	text, _, err := readText(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := keysMemo.get(path, text, parseCredentials)
	return file.Keys, file.Warnings, err
}

type keyFile struct {
	Keys     Credentials
	Warnings []string
}

var keysMemo memo[keyFile]

func parseCredentials(path, text string) (keyFile, error) {
	keys := Credentials{}
	src, err := decode(path, text, &keys)
	if err != nil {
		return keyFile{}, err
	}
	for provider, c := range keys {
		if c.APIKey, err = CleanKey(c.APIKey); err != nil {
			return keyFile{}, src.errorAt([]string{provider, "api_key"}, err)
		}
		c.Host = strings.ToLower(strings.TrimSpace(c.Host))
		keys[provider] = c
	}
	return keyFile{keys, src.warnings}, nil
}

// SetCredential saves a provider's key, or with nil removes it. The file is left
// readable by its owner alone.
func SetCredential(path, provider string, c *Credential) error {
	return rewrite(path, true, func(text string) (string, error) {
		if _, err := keysMemo.get(path, text, parseCredentials); err != nil {
			return "", err
		}
		var value any
		if c != nil {
			value = *c
		}
		e := newEditor(text, schema{reflect.TypeFor[Credentials]()})
		if err := e.Set([]string{provider}, value); err != nil {
			return "", err
		}
		_, err := keysMemo.get(path, e.text, parseCredentials)
		return e.text, err
	})
}

// CleanKey removes what comes along when a key is copied: spaces, invisible
// characters, quotes and the word Bearer.
func CleanKey(key string) (string, error) {
	stray := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '"' || r == '\'' }
	key = strings.TrimFunc(strings.TrimPrefix(strings.TrimFunc(key, stray), "Bearer "), stray)
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", i18n.Errorf("has a line break or another character that no API key has; copy the key again")
	}
	return key, nil
}
