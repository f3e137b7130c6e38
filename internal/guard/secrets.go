package guard

import (
	"regexp"
	"sync"
)

// LooksSecret reports whether a text seems to hold a key, token or password. It
// goes by shape, so it also finds those that Suna does not know.
func LooksSecret(text string) bool { return secretShapes().MatchString(text) }

var secretShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY` +
		`|\b(?:sk|pk|rk|gsk|xai|hf|glpat|npm|gh[pousr]|github_pat|xox[abprs])[-_][\w-]{16,}` +
		`|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.` +
		`|://[^\s/:@]+:[^\s/@$<{]{3,}@` +
		`|(?i:pass(?:word|wd|phrase)|secret|token|api[ _-]?key|密码|密钥|口令|令牌)["']?\s*(?:[:=：]|\bis\b|是|为)\s*["']?[!-#%-;=?-z]*[0-9][!-#%-;=?-z]*`)
})

// SecretShapes is the expression that LooksSecret goes by, for searching long texts.
func SecretShapes() string { return secretShapes().String() }
