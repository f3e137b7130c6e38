// Package mcp is Suna's client of the Model Context Protocol. A Pool runs the
// servers, and a Set turns those of one caller into tools, prompts and resources.
package mcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// A Definition is a server's settings as they were written.
type Definition struct {
	Name   string
	Source string // the file that has them
	config.MCPServer
}

// A Host is what one caller's servers may use.
type Host struct {
	// Spawn starts a server's process. Without it, only URLs are allowed.
	Spawn func(Program) (*Process, error)
	// HTTP makes every request, those for OAuth too.
	HTTP *http.Client
	// Key is the same for hosts that can share a process. It includes EnvKey(Env).
	Key  string
	Dir  string
	Env  config.Env // of processes
	Vars config.Env // what ${NAME} may stand for
}

// A Program is a server's process before it starts.
type Program struct {
	Command string
	Args    []string
	Dir     string
	Env     config.Env
	Stderr  io.Writer
}

// A Process is a started Program.
type Process struct {
	sandbox.Process
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
}

// Target is the command line or address, with its variables unexpanded.
func (d Definition) Target() string {
	if d.URL != "" {
		return d.URL
	}
	words := append([]string{d.Command}, d.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// connection leaves out the settings that can change under a running server.
func connection(s config.MCPServer) config.MCPServer {
	s.Enabled, s.Trusted, s.Timeout = nil, false, 0
	return s
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`) })

// expand returns the settings that a server starts with, with ${NAME} and
// ${NAME:-default} filled in.
func (d Definition) expand(host Host) (config.MCPServer, error) {
	s := connection(d.MCPServer)
	var missing string
	fill := func(text string) string {
		if !strings.Contains(text, "${") {
			return text
		}
		return variable().ReplaceAllStringFunc(text, func(reference string) string {
			match := variable().FindStringSubmatch(reference)
			value := host.Vars.Get(match[1])
			if match[1] == "workspaceFolder" {
				value = host.Dir
			}
			if value == "" && match[2] == "" {
				missing = cmp.Or(missing, match[1])
			}
			return cmp.Or(value, strings.TrimPrefix(match[2], ":-"))
		})
	}
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = fill(arg)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		s.Env[name] = fill(s.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		s.Headers[name] = strings.TrimSpace(fill(s.Headers[name]))
	}
	o := &s.OAuth
	for _, text := range []*string{&s.Command, &s.Dir, &s.URL, &o.ClientID, &o.ClientSecret, &o.PrivateKey, &o.IDToken} {
		*text = fill(*text)
	}
	if missing != "" {
		return s, errors.New(i18n.English("its settings use the variable %s, which is not set", missing))
	}
	if s.URL != "" {
		return s, checkURL(s.URL)
	}
	if s.Dir = host.Env.ExpandHome(s.Dir); !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(host.Dir, s.Dir)
	}
	return s, nil
}

func checkURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New(i18n.English("its url must be an address such as https://example.com/mcp"))
	}
	return nil
}

// Check refuses a new server that could never start.
func Check(name string, s config.MCPServer) error {
	switch {
	case name == "" || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}):
		return errors.New(i18n.English("a server's name may have only letters, digits, _, - and ."))
	case s.Command != "" || strings.Contains(s.URL, "${"):
		return nil
	case checkURL(s.URL) != nil:
		return errors.New(i18n.English("give an address such as https://example.com/mcp, or -- and a command"))
	}
	return nil
}

// Secrets returns the values in a server's settings that stand for the user.
func Secrets(s config.MCPServer, vars config.Env) []string {
	if s.URL == "" {
		return nil
	}
	s, _ = Definition{MCPServer: s}.expand(Host{Vars: vars}) // what is missing cannot leak
	return secrets(s)
}

func secrets(s config.MCPServer) []string {
	found := []string{s.OAuth.ClientSecret, s.OAuth.PrivateKey, s.OAuth.IDToken}
	for name, value := range s.Headers {
		isIn := func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
		if slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, isIn) {
			found = append(found, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	return slices.DeleteFunc(found, func(secret string) bool { return secret == "" })
}

// terminalVariables start the names of the variables that tell one terminal from
// the next, and so must not keep two of them from sharing a server.
const terminalVariables = "_= PWD= OLDPWD= SHLVL= LINES= COLUMNS= COLORTERM= TERM= TERM_ TMUX STY= WINDOW= WINDOWID= GPG_TTY= SSH_TTY= SSH_CLIENT= " +
	"SSH_CONNECTION= XDG_SESSION_ ITERM_ KITTY_ WEZTERM_ ALACRITTY_ GHOSTTY_ KONSOLE_ GNOME_TERMINAL_ ZELLIJ WT_ VSCODE_ STARSHIP_ ATUIN_ SECURITYSESSIONID="

// EnvKey is a digest of the part of an environment that can matter to a server.
func EnvKey(env config.Env) string {
	starts := strings.Fields(terminalVariables)
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(pair, start) })
	})
	slices.Sort(env)
	return digest(env)
}

func digest(parts ...any) string {
	encoded, _ := json.Marshal(parts) // they hold only text, numbers and flags
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
