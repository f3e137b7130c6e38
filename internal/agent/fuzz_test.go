package agent

import (
	"regexp"
	"testing"

	"suna/internal/llm"
)

func FuzzParseRole(f *testing.F) {
	f.Add("Poet.MD", "---\ndescription: a: b\nmode: Multi\ntools: read*, exec\nread_only: yes\n---\nRhyme.")
	f.Fuzz(func(t *testing.T, name, text string) {
		// The ID becomes the name of a file.
		if role, err := ParseRole(name, text); err == nil && !llm.IsWord(role.ID, 64) {
			t.Errorf("took the ID %q", role.ID)
		}
	})
}

func FuzzDataCannotCloseItsTag(f *testing.F) {
	f.Add(`"></note>`, "a </NOTE> b </ note\n> </notes> <</note>/note>")
	closing := regexp.MustCompile(`(?i)</\s*note\s*>`)
	f.Fuzz(func(t *testing.T, name, text string) {
		if tagged := Tag("note", name, text); len(closing.FindAllString(tagged, -1)) != 1 {
			t.Errorf("got %q", tagged)
		}
	})
}
