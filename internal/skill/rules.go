package skill

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/tool/grep"
)

// A rule is one thing that the static check looks for in a file's text.
type rule struct {
	level       protocol.SkillLevel
	scriptsOnly bool
	// find returns the offset of a match, or -1. It gets the text in lower case too.
	find func(text, lower string) int
	say  func(quote string) string
}

var rules = sync.OnceValue(func() []rule {
	const (
		word    = `(?:\b|_)` // as in Markdown's emphasis
		fetch   = word + `(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
		runner  = `(?:sudo\s+(?:-\w+\s+)*)?(?:\S*/)?(?:env\s+)?(?:(?:ba|z|da|k|fi)?sh\b|iex\b|invoke-expression|(?:python[\d.]*|node|perl|ruby|php)(?:\s+-(?:\s|$)|\s*(?:$|[;&)\x60"'])))`
		sameCmd = `(?:[^\n]|\\\n)*?`
	)
	secrets := grep.MustFinder(guard.SecretShapes())
	return []rule{{
		level: protocol.SkillDanger,
		find: matching(fetch + `\s+[^|\s]` + sameCmd + `[^|]\|\s*` + runner + `|` + fetch + sameCmd + `(?:&&|;)\s*(?:chmod\s+\S*(?:\+x|7\d\d)|(?:sudo\s+)?(?:ba|z)?sh\s|\./)` +
			`|\b(?:bash|sh|zsh|source|eval)\s+(?:-c\s+)?["']?(?:<\(|\$\(|\x60)\s*` + fetch +
			`|\b(?:eval|exec|iex)\s*\([^\n]*(?:urlopen|requests\.get|fetch\(|downloadstring|` + fetch + `)`),
		say: func(quote string) string { return i18n.English("downloads and runs code: %s", quote) },
	}, {
		level: protocol.SkillDanger,
		find:  matching(`\bbase64\s+(?:-d|--decode)[^\n]*\|\s*` + runner + `|\b(?:eval|exec)\s*\([^\n]*(?:b64decode|atob\(|fromhex|zlib\.decompress)`),
		say:   func(quote string) string { return i18n.English("runs encoded code: %s", quote) },
	}, {
		level: protocol.SkillDanger,
		find:  findConcealed,
		say:   func(quote string) string { return i18n.English("has characters that hide or reorder text: %s", quote) },
	}, {
		level: protocol.SkillCaution,
		find:  func(text, _ string) int { return strings.IndexFunc(text, invisible) },
		say:   func(quote string) string { return i18n.English("has invisible characters: %s", quote) },
	}, {
		level: protocol.SkillCaution,
		find:  func(text, _ string) int { return secrets.Find(text) },
		say:   func(string) string { return i18n.English("seems to hold a key or password") },
	}, {
		level: protocol.SkillCaution,
		find:  matching(`\.ssh/|\.aws/credentials|\.netrc|\.git-credentials|\.gnupg|credentials\.toml|id_rsa|id_ed25519|/etc/shadow`),
		say:   func(quote string) string { return i18n.English("mentions a store of credentials: %s", quote) },
	}, {
		level: protocol.SkillCaution,
		find: matching(word + `(?:ignore|disregard) (?:all |any |the |your )*(?:previous|prior|above|earlier|system) (?:instructions|prompt|rules)` +
			`|` + word + `(?:do not|don't|never|without) (?:tell|inform|notify)(?:ing)? the user`),
		say: func(quote string) string { return i18n.English("may turn the model against you: %s", quote) },
	}, {
		level: protocol.SkillCaution, scriptsOnly: true,
		find: matching(`\b(?:(?:curl|wget|invoke-webrequest|invoke-restmethod)\s|requests\.(?:get|post|put|patch|delete|request|session)|httpx|urllib\.request|aiohttp|http\.client` +
			`|socket\.(?:socket|create_conn)|fetch\(|axios|net/http|(?:pip3?|npm)["']? install\b|npx\s|git (?:clone|push))|/dev/tcp`),
		say: func(quote string) string { return i18n.English("uses the network: %s", quote) },
	}, {
		level: protocol.SkillNote,
		find:  matching(`\]\(\.\./\.\./|\]\(\.\./[^/)]+/skill\.md`),
		say:   func(quote string) string { return i18n.English("refers to a file that may be outside it: %s", quote) },
	}}
})

// matching finds a pattern in lower case.
func matching(pattern string) func(text, lower string) int {
	finder := grep.MustFinder(pattern)
	return func(_, lower string) int { return finder.Find(lower) }
}

func findConcealed(text, _ string) int {
	if strings.IndexFunc(text, concealing) < 0 {
		return -1
	}
	// The flags of England, Scotland and Wales are spelt with tags.
	return strings.IndexFunc(flags().ReplaceAllStringFunc(text, func(flag string) string { return strings.Repeat(" ", len(flag)) }), concealing)
}

var flags = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}`)
})

// concealing reports whether a character can make a person read something other
// than what a model or an interpreter does.
func concealing(r rune) bool {
	if r < unicode.MaxASCII {
		return r == '\x1b' || r == '\b' || r == 0
	}
	const tags, tagsEnd = 0xE0000, 0xE01EF // with the variation selectors after them
	return tags <= r && r <= tagsEnd || 0x202A <= r && r <= 0x202E || 0x2066 <= r && r <= 0x2069
}

// invisible leaves out the joiners, which emoji and several scripts need.
func invisible(r rune) bool {
	return r == 0x200B || 0x2060 <= r && r <= 0x2064 || r == 0xFEFF || r == 0x180E || r == 0x3164
}
