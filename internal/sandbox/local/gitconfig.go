package local

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A gitSetting is a line of a git config file, with the lines that continue it.
type gitSetting struct {
	section string // the last header before it; "" if it is a header itself
	text    string
}

var gitSyntax = sync.OnceValue(func() (syntax struct{ header, entry, harmless *regexp.Regexp }) {
	// Git reads more than these, such as a key on a header's line. No program writes that.
	syntax.header = regexp.MustCompile(`^\[([A-Za-z0-9-]+)(?: "[^"\\]*")?\]$`)
	syntax.entry = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9-]*)[ \t]*(?:=[ \t]*(.*[^\\])?)?$`)
	// What everyday git commands write, none of which can name a program.
	syntax.harmless = regexp.MustCompile(`(?i)^(?:(?:user|branch|color|advice|extensions|index|init|commit|tag|pull|push|fetch|rebase|rerere|status|log|gui)\..*` +
		`|core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|safecrlf|eol|quotepath|sparsecheckout(?:cone)?|untrackedcache)` +
		`|remote\.(?:url|pushurl|fetch|push|pushdefault|mirror|prune|tagopt|promisor|partialclonefilter|gh-resolved)` +
		`|submodule\.(?:url|active|branch|recurse)|lfs\.(?:repositoryformatversion|access|locksverify)` +
		`|gc\.auto|maintenance\.(?:auto|strategy)|merge\.(?:ff|conflictstyle))$`)
	return syntax
})

// gitSettings splits a config file. A comment that ends in a backslash counts as
// continued too, though to git it is not: such a pair is never found harmless.
func gitSettings(config string) (settings []gitSetting) {
	section, start, end := "", 0, 0
	for line := range strings.Lines(config) {
		if end += len(line); strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) && end < len(config) {
			continue
		}
		s := gitSetting{section, config[start:end]}
		if start = end; strings.HasPrefix(s.trimmed(), "[") {
			s.section, section = "", s.trimmed()
		}
		settings = append(settings, s)
	}
	return settings
}

func (s gitSetting) trimmed() string { return strings.Trim(s.text, " \t\r\n") }

// entry returns a key, as in "remote.url", and its value as written. The key is
// "" for anything but a plain entry under a plain header.
func (s gitSetting) entry() (key, value string) {
	header, entry := gitSyntax().header.FindStringSubmatch(s.section), gitSyntax().entry.FindStringSubmatch(s.trimmed())
	if header == nil || entry == nil {
		return "", ""
	}
	return strings.ToLower(header[1] + "." + entry[1]), entry[2]
}

// disarm comments out each setting that the old config lacked and that could make
// git run a program. harmlessTree says whether core.worktree may have a value.
func disarm(config, old string, harmlessTree func(string) bool) string {
	had := map[gitSetting]bool{}
	for _, s := range gitSettings(old) {
		had[s] = true
	}
	var out strings.Builder
	headerOff := false // what follows it would fall into the section before
	for _, s := range gitSettings(config) {
		text := s.trimmed()
		key, value := s.entry()
		keep := had[s] || gitSyntax().harmless.MatchString(key) || key == "core.worktree" && harmlessTree(value)
		if strings.HasPrefix(text, "[") {
			headerOff = !had[s] && !gitSyntax().header.MatchString(text)
			keep = true
		}
		comment := text == "" || slices.Contains([]byte("#;"), text[0]) && !strings.Contains(text, "\n")
		if comment || keep && !headerOff {
			out.WriteString(s.text)
			continue
		}
		for line := range strings.Lines(s.text) {
			out.WriteString("# unapproved, so switched off by Suna: " + line)
		}
	}
	return out.String()
}
