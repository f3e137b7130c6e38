// Package i18n translates what users read. English text is its own key; the
// Chinese for it is in the files under zh/, which a test holds to the source.
package i18n

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Lang is a language of the interface.
type Lang string

// The languages.
const (
	En Lang = "en"
	Zh Lang = "zh"
)

// Choose returns the language for a locale setting, which may be "auto".
func Choose(setting string, getenv func(string) string) Lang {
	if setting == "" || setting == "auto" {
		setting = cmp.Or(getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG"))
	}
	if strings.HasPrefix(strings.ToLower(setting), "zh") {
		return Zh
	}
	return En
}

// T formats a message in the language. The format must be a literal.
func (l Lang) T(format string, args ...any) string {
	return fmt.Sprintf(l.Exact(format), args...)
}

// Exact translates a text that the catalogue has word for word, such as help or
// a built-in skill's description. Any other comes back unchanged.
func (l Lang) Exact(text string) string {
	if l == Zh {
		return cmp.Or(chinese()[text], text)
	}
	return text
}

// Term names a value of the protocol, such as a status. In English that is the
// value itself, as JSON and the manual have it.
func (l Lang) Term(value string) string {
	return strings.TrimPrefix(l.Exact(termPrefix+value), termPrefix)
}

// termPrefix keeps terms apart from messages that are the same word.
const termPrefix = "term:"

// English formats a message that is shown later, to readers whose language is
// not known yet. The log and the model get it in English; a client passes it
// through Translate. The format must be a literal.
func English(format string, args ...any) string { return fmt.Sprintf(format, args...) }

// Errorf is fmt.Errorf for an error that people read. It is translated as the
// messages of English are.
func Errorf(format string, args ...any) error { return fmt.Errorf(format, args...) }

//go:embed zh/*.toml
var catalogues embed.FS

// chinese is read with the bare parser, which takes half the time of decoding.
var chinese = sync.OnceValue(func() map[string]string {
	all := make(map[string]string, 1500)
	names, _ := fs.Glob(catalogues, "zh/*.toml")
	var parser unstable.Parser
	for _, name := range names {
		data, _ := catalogues.ReadFile(name)
		for parser.Reset(data); parser.NextExpression(); {
			entry := parser.Expression()
			key := entry.Key()
			key.Next()
			all[string(key.Node().Data)] = string(entry.Value().Data)
		}
	}
	return all
})
