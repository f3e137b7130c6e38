package shell

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"suna/internal/i18n"
)

//go:embed programs.toml
var programsFile string

// An entry is one row of programs.toml, which explains the fields.
type entry struct {
	Args    string `toml:"args"`
	Flags   string `toml:"flags"`
	Needs   string `toml:"needs"`
	Instead string `toml:"instead"`
	Tree    string `toml:"tree"`
	Here    bool   `toml:"here"`
	Harm    string `toml:"harm"`
	Outside string `toml:"outside"`
	Online  bool   `toml:"online"`
}

// A spec is an entry, ready for use.
type spec struct {
	entry
	nature Nature
	roles  []string // of the operands
	repeat int      // the index of the role that repeats, or -1
	flags  map[string]flag
	// anyFlag is set when flags that are not listed are harmless.
	anyFlag bool
	// harmless is set when no flag at all can do more than read.
	harmless bool
}

// A flag is one flag of a spec.
type flag struct {
	values   []string // the roles of the values that it takes
	attached bool     // its value is optional, and follows without a space
	changes  bool
	harm     string
	outside  string
}

func (f flag) marked() bool {
	return f.changes || f.harm != "" || f.outside != "" || len(f.values) > 0 && f.values[0] == "write"
}

// specs maps a program, or a program and its subcommands, to its spec.
var specs = sync.OnceValue(func() map[string]*spec {
	var file struct {
		Reads    map[string]entry  `toml:"reads"`
		Changes  map[string]entry  `toml:"changes"`
		Versions map[string]string `toml:"versions"`
	}
	if err := toml.NewDecoder(strings.NewReader(programsFile)).DisallowUnknownFields().Decode(&file); err != nil {
		panic(fmt.Sprintf("programs.toml: %v", err))
	}
	all := map[string]*spec{}
	for nature, entries := range map[Nature]map[string]entry{Reads: file.Reads, Changes: file.Changes} {
		for names, e := range entries {
			s := newSpec(e, nature)
			for name := range strings.SplitSeq(names, ", ") {
				if all[name] != nil {
					panic("programs.toml lists " + name + " twice")
				}
				all[name] = s
			}
		}
	}
	for names, flags := range file.Versions {
		for name := range strings.SplitSeq(names, ", ") {
			all["version of "+name] = newSpec(entry{Flags: flags}, Reads)
		}
	}
	return all
})

func newSpec(e entry, nature Nature) *spec {
	s := &spec{entry: e, nature: nature, repeat: -1, flags: map[string]flag{}, anyFlag: nature != Reads}
	for i, role := range strings.Fields(e.Args) {
		role, repeats := strings.CutSuffix(role, "...")
		if s.roles = append(s.roles, role); repeats {
			s.repeat = i
		}
	}
	marked := false
	for token := range strings.FieldsSeq(e.Flags) {
		if token == "*" {
			s.anyFlag = true
			continue
		}
		var f flag
		token, f.outside, _ = strings.Cut(token, "^")
		token, f.harm, f.changes = strings.Cut(token, "!")
		token, f.attached = strings.CutSuffix(token, "~")
		token, roles, takes := strings.Cut(token, "=")
		if takes {
			f.values = strings.Split(roles, ",")
		}
		for name := range strings.SplitSeq(token, "|") {
			s.flags[name] = f
		}
		marked = marked || f.marked()
	}
	s.harmless = s.anyFlag && !marked && nature == Reads
	return s
}

// long finds a long flag, which most programs let people shorten.
func (s *spec) long(name string) (string, flag, bool) {
	if f, ok := s.flags[name]; ok || !s.anyFlag {
		return name, f, ok
	}
	found := ""
	for full, f := range s.flags {
		if !strings.HasPrefix(full, name) {
			continue
		}
		// Of several, assume the worst.
		if was := s.flags[found]; found == "" || f.marked() && !was.marked() || f.marked() == was.marked() && full < found {
			found = full
		}
	}
	if found == "" {
		return name, flag{}, false
	}
	f := s.flags[found]
	if !f.marked() {
		f.values = nil // it may be another flag's whole name, and take none
	}
	return found, f, true
}

// harm explains one of the harms that programs.toml names.
func harm(name string) (Nature, string) {
	switch name {
	case "uncommitted":
		return Dangerous, i18n.English("discards uncommitted work")
	case "history":
		return Dangerous, i18n.English("discards commits or other saved work")
	case "force":
		return Dangerous, i18n.English("overwrites or deletes history on the remote")
	case "publish":
		return Dangerous, i18n.English("publishes a release, which is hard to take back")
	case "destroy":
		return Dangerous, i18n.English("destroys data, which undo cannot bring back")
	case "admin":
		return Dangerous, i18n.English("runs with an administrator's rights")
	case "system":
		return Dangerous, i18n.English("changes or stops the whole system")
	case "token":
		return Dangerous, i18n.English("shows a password or a token")
	case "disk":
		return Ruinous, i18n.English("would wipe a disk, which is never allowed")
	}
	panic("programs.toml names the unknown harm " + name)
}

// outside explains one of the needs that programs.toml names.
func outside(name string) string {
	switch name {
	case "gitconfig":
		return i18n.English("changes git's settings or hooks")
	case "ssh":
		return i18n.English("uses your SSH keys")
	case "login":
		return i18n.English("uses your saved login")
	case "service":
		return i18n.English("talks to a service of this machine")
	case "admin":
		return i18n.English("runs with an administrator's rights")
	case "install":
		return i18n.English("installs software outside the project")
	}
	panic("programs.toml names the unknown need " + name)
}
