package guard

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"suna/internal/config"
)

// A rule is a config.Rule that compiles.
type rule struct {
	config.Rule
	pattern *regexp.Regexp
}

// compiled remembers patterns, since a session's grants come with every call.
var compiled sync.Map

func compile(rules []config.Rule) ([]rule, error) {
	all := make([]rule, len(rules))
	for i, r := range rules {
		if r.Pattern == "" {
			return nil, errors.New("a rule has no pattern")
		}
		pattern, ok := compiled.Load(r.Pattern)
		if !ok {
			var err error
			if pattern, err = regexp.Compile(r.Pattern); err != nil {
				if bad, ok := errors.AsType[*syntax.Error](err); ok {
					err = errors.New(bad.Code.String())
				}
				return nil, fmt.Errorf("the pattern '%s' is not a regular expression: %w", r.Pattern, err)
			}
			compiled.Store(r.Pattern, pattern)
		}
		all[i] = rule{r, pattern.(*regexp.Regexp)}
	}
	return all, nil
}

func (r rule) isFor(tool string) bool {
	name := strings.TrimSpace(r.Tool)
	return name == "" || strings.EqualFold(name, tool)
}

func (r rule) matchesAny(texts []string) bool {
	return slices.ContainsFunc(texts, r.pattern.MatchString)
}

// covers reports whether an allow rule lets an act through.
func (r rule) covers(a act) bool {
	if a.unsandboxed && !r.Unsandboxed {
		return false
	}
	// A remembered approval is for one exact command, which a vague one only resembles.
	if a.vague && len(a.names) > 0 && r.Pattern == exactly(a.names[0]) {
		return false
	}
	// A phrase counts from its verb on. Otherwise the rule "make" would cover the
	// redirect in `make > Makefile.bak`.
	if at := r.pattern.FindStringIndex(a.phrase); a.phrase != "" && at != nil && at[0] == 0 {
		return true
	}
	return r.matchesAny(a.names)
}

// exactly is the pattern that matches text and nothing else.
func exactly(text string) string {
	return "^" + regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")) + "$"
}
