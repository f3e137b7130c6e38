package config

import (
	"strings"
	"testing"
)

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a\ndescription: use when: b\ntools: [c, d]\n---\nbody")
	f.Add("\n--- \ntools: a, b c\n---")
	f.Fuzz(func(t *testing.T, text string) {
		var fields struct {
			Name, Description string
			Tools             Names
		}
		if body, err := FrontMatter(text, &fields); err == nil && !strings.Contains(text, body) {
			t.Errorf("the body %q is not in the text", body)
		}
	})
}

// A key goes into a header as it is.
func FuzzCredentials(f *testing.F) {
	f.Add("[A]\napi_key = ' sk-1 '\nhost = 'Example.com'\n[\"b.c\"]\napi_key = \"2\\n\"")
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := parseCredentials("f", text)
		for _, c := range file.Keys {
			if strings.ContainsFunc(c.APIKey, func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Errorf("took the key %q", c.APIKey)
			}
		}
	})
}

func FuzzParseURL(f *testing.F) {
	f.Add(" LocalHost:11434/v1/ ")
	f.Add("https://[::1]:80/a?b=c#d")
	f.Fuzz(func(t *testing.T, address string) {
		u, err := ParseURL(address)
		if err != nil {
			return
		}
		if again, err := ParseURL(u.String()); err != nil || again.Scheme != u.Scheme || again.Host != u.Host || u.User != nil {
			t.Errorf("%q gives %s, and that gives %v, %v", address, u, again, err)
		}
	})
}
