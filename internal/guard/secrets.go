package guard

import (
	"regexp"
	"sync"

	"suna/internal/sandbox"
)

// LooksSecret reports whether a text seems to hold a key, token or password. It
// goes by shape, so it also finds those that Suna does not know.
func LooksSecret(text string) bool { return secretShapes().MatchString(text) }

var secretShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY` +
		`|` + sandbox.KeyShapes +
		`|://[^\s/:@]+:[^\s/@$<{]{3,}@` +
		`|(?i:pass(?:word|wd|phrase)|secret|token|api[ _-]?key|密码|密钥|口令|令牌)["']?\s*(?:[:=：]|\bis\b|是|为)\s*["']?[!-#%-;=?-z]*[0-9][!-#%-;=?-z]*`)
})

// SecretShapes is the expression that LooksSecret goes by, for searching long texts.
func SecretShapes() string { return secretShapes().String() }
