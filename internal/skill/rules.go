package skill

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"suna/internal/guard"
	"suna/internal/i18n"
	"suna/internal/protocol"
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
		fetch   = `(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
		runner  = `(?:sudo\s+(?:-\w+\s+)*)?(?:\S*/)?(?:env\s+)?(?:(?:ba|z|da|k|fi)?sh\b|iex\b|invoke-expression|(?:python[\d.]*|node|perl|ruby|php)(?:\s+-(?:\s|$)|\s*(?:$|[;&)\x60"'])))`
		sameCmd = `(?:[^\n]|\\\n)*?`
	)
	return []rule{{
		level: protocol.SkillDanger,
		find: starting("curl wget iwr irm invoke- bash sh zsh source eval exec iex",
			fetch+`\s+[^|\s]`+sameCmd+`[^|]\|\s*`+runner+`|`+fetch+sameCmd+`(?:&&|;)\s*(?:chmod\s+\S*(?:\+x|7\d\d)|(?:sudo\s+)?(?:ba|z)?sh\s|\./)`+
				`|(?:bash|sh|zsh|source|eval)\s+(?:-c\s+)?["']?(?:<\(|\$\(|\x60)\s*`+fetch+
				`|(?:eval|exec|iex)\s*\([^\n]*(?:urlopen|requests\.get|fetch\(|downloadstring|`+fetch+`)`),
		say: func(quote string) string { return i18n.English("downloads and runs code: %s", quote) },
	}, {
		level: protocol.SkillDanger,
		find:  starting("base64 eval exec", `base64\s+(?:-d|--decode)[^\n]*\|\s*`+runner+`|(?:eval|exec)\s*\([^\n]*(?:b64decode|atob\(|fromhex|zlib\.decompress)`),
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
		find:  findSecret,
		say:   func(string) string { return i18n.English("seems to hold a key or password") },
	}, {
		level: protocol.SkillCaution,
		find: starting(".ssh/ .aws/ .netrc .git-credentials .gnupg credentials.toml id_rsa id_ed25519 /etc/shadow",
			`\.ssh/|\.aws/credentials|\.netrc|\.git-credentials|\.gnupg|credentials\.toml|id_rsa|id_ed25519|/etc/shadow`),
		say: func(quote string) string { return i18n.English("mentions a store of credentials: %s", quote) },
	}, {
		level: protocol.SkillCaution,
		find: starting("ignore disregard do never without",
			`(?:ignore|disregard) (?:all |any |the |your )*(?:previous|prior|above|earlier|system) (?:instructions|prompt|rules)`+
				`|(?:do not|don't|never|without) (?:tell|inform|notify)(?:ing)? the user`),
		say: func(quote string) string { return i18n.English("may turn the model against you: %s", quote) },
	}, {
		level: protocol.SkillCaution, scriptsOnly: true,
		find: starting("curl wget invoke- requests. httpx urllib aiohttp http.client socket. fetch( axios net/http /dev/tcp pip npm npx git",
			`(?:curl|wget|invoke-webrequest|invoke-restmethod)\s|requests\.(?:get|post|put|patch|delete|request|session)|httpx|urllib\.request|aiohttp|http\.client`+
				`|socket\.(?:socket|create_conn)|fetch\(|axios|net/http|/dev/tcp|(?:pip3?|npm)["']? install\b|npx\s|git (?:clone|push)`),
		say: func(quote string) string { return i18n.English("uses the network: %s", quote) },
	}, {
		level: protocol.SkillNote,
		find:  starting("](../", `\]\(\.\./\.\./|\]\(\.\./[^/)]+/skill\.md`),
		say:   func(quote string) string { return i18n.English("refers to a file that may be outside it: %s", quote) },
	}}
})

// longestMatch bounds the text that a pattern is tried on, which keeps the check
// linear in minified code too.
const longestMatch = 1000

// starting finds a pattern, each match of which starts with one of some words.
// Looking for those first is many times faster than searching with the pattern.
func starting(words, pattern string) func(text, lower string) int {
	here, anywhere := regexp.MustCompile(`\A(?m:`+pattern+`)`), regexp.MustCompile(`(?:\b|\W)(?m:`+pattern+`)`)
	starts := strings.Fields(words)
	return func(_, lower string) int {
		return near(lower, starts, func(at int) bool {
			midWord := at > 0 && isLetter(lower[at-1]) && isLetter(lower[at])
			return !midWord && here.MatchString(lower[at:min(len(lower), at+longestMatch)])
		}, func(from, to int) bool { return anywhere.MatchString(lower[from:to]) })
	}
}

// near returns the first offset at which one of some words occurs and passes a
// test, or -1. Where a word crowds, one sweep of the stretch spares the tests,
// each of which might read most of it.
func near(lower string, words []string, test func(at int) bool, sweep func(from, to int) bool) int {
	const crowd = 12
	first := -1
	for _, word := range words {
		for at, stretch, count := 0, 0, 0; at < len(lower); at++ {
			next := strings.Index(lower[at:], word)
			if at += next; next < 0 || first >= 0 && at >= first {
				break
			}
			if at/longestMatch != stretch {
				stretch, count = at/longestMatch, 0
			}
			end := (stretch + 1) * longestMatch
			if count++; count == crowd && !sweep(at-1, min(len(lower), end+longestMatch)) {
				at = end - 1
			} else if test(at) {
				first = at
			}
		}
	}
	return first
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

func findSecret(text, lower string) int {
	const longest = 80 // enough of a secret to tell it by
	hints := strings.Fields("-----begin sk- sk_ pk_ rk_ gsk_ xai- hf_ glpat npm_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat xox akia asia aiza eyj :// " +
		"passw passphrase secret token apikey api_key api-key 密码 密钥 口令 令牌")
	return near(lower, hints, func(at int) bool {
		line := text[max(at-1, 0):min(len(text), at+longest)]
		if end := strings.IndexByte(line[1:], '\n'); end >= 0 {
			line = line[:end+1]
		}
		return strings.ContainsAny(line, "0123456789@-") && guard.LooksSecret(line)
	}, func(from, to int) bool { return guard.LooksSecret(text[from:min(to, from+longestMatch+longest)]) })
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
