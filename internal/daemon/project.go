package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"suna/internal/agent"
	"suna/internal/hook"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/session"
	"suna/internal/skill"
	"suna/internal/skill/shelf"
	"suna/internal/tool/walk"
)

// A project is what the session's folder brings of its own. It is read once for
// each request, so that what a person trusts is exactly what gets used.
type project struct {
	roles   []projectRole
	servers []projectServer
	hooks   []hook.Hook
	skills  []skill.Skill

	accountRoles []agent.Role // on a server, where there is nothing else

	mu         sync.Mutex
	extensions []protocol.Extension // all of the above
}

func (s *setup) loadProject() error {
	s.project = &project{}
	for _, root := range s.roots() {
		s.project.loadRoles(root)
		s.loadServers(root)
		s.loadProjectHooks(root)
	}
	// --trust accepts what is there at the launch, not what an agent writes later.
	accept := false
	if s.Trust {
		s.conn.trusting.Lock()
		defer s.conn.trusting.Unlock()
		accept, s.conn.trustSpent = !s.conn.trustSpent, true
	}
	if accept {
		s.library.Recheck()
	}
	s.loadProjectSkills()
	if accept {
		if err := s.store.SetTrust(s.project.extensions, true); err != nil {
			return err
		}
	}
	return s.store.MarkTrusted(s.project.extensions)
}

// roots returns the folders whose own extensions count: the repository's root
// and the session's directory. What the home folder has is the user's own.
func (s *setup) roots() []string {
	if s.tenant != nil {
		return nil // its folder is not on this machine
	}
	roots := []string{s.settings.Dir}
	for dir := s.settings.Dir; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			roots = slices.Compact([]string{dir, s.settings.Dir})
			break
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	home, _ := filepath.EvalSymlinks(s.Env.Home())
	return slices.DeleteFunc(roots, func(dir string) bool { return dir == home })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func contentHash(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// trusts reports whether one of the project's extensions may be used.
func (s *setup) trusts(e protocol.Extension) bool {
	s.project.mu.Lock()
	defer s.project.mu.Unlock()
	return slices.ContainsFunc(s.project.extensions, func(known protocol.Extension) bool {
		return known.Trusted && known.Kind == e.Kind && known.Path == e.Path && known.Name == e.Name && known.Hash == e.Hash
	})
}

// askTrust comes first in a run, and asks about whatever is new or has changed.
// A session is asked about the same things only once.
func (s *setup) askTrust(ctx context.Context, r *session.Run) (none session.Feature, err error) {
	var untrusted []protocol.Extension
	for _, e := range s.project.extensions {
		if !e.Trusted {
			untrusted = append(untrusted, e)
		}
	}
	if len(untrusted) == 0 || r.Parent != nil {
		return none, nil
	}
	detail := describeExtensions(s.project.withSkillFindings(untrusted))
	topic := contentHash(fmt.Sprint(r.Session.ID(), untrusted))
	if _, declined := s.declined.Load(topic); declined {
		return none, nil
	}
	answer, err := r.Question(ctx, protocol.Question{
		Text:   i18n.English("Trust what this folder brings? It can run programs and instruct the model."),
		Detail: detail, Choices: []protocol.Choice{protocol.Always, protocol.Refuse},
	})
	switch {
	case errors.Is(err, session.ErrUnattended):
		return none, r.Notify(i18n.English("Not loaded, because this folder is not trusted (--trust accepts it):\n%s", detail))
	case err != nil:
		return none, err
	case answer.Choice == protocol.Refuse:
		s.declined.Store(topic, true)
		return none, nil
	}
	s.project.mu.Lock()
	defer s.project.mu.Unlock()
	return none, errors.Join(s.store.SetTrust(untrusted, true), s.store.MarkTrusted(s.project.extensions))
}

func describeExtensions(extensions []protocol.Extension) string {
	var lines []string
	for _, e := range extensions {
		lines = append(lines, e.Title())
		for _, finding := range e.Findings {
			lines = append(lines, "  "+strings.ReplaceAll(finding, "\n", "\n    "))
		}
	}
	return strings.Join(lines, "\n")
}

func (c *caller) extensions(_ context.Context, settings protocol.Settings) ([]protocol.Extension, error) {
	c.library.Recheck()
	s, err := c.projectSetUp(settings)
	if err != nil {
		return nil, err
	}
	return s.project.withSkillFindings(append([]protocol.Extension{}, s.project.extensions...)), nil
}

func (c *caller) setTrust(_ context.Context, p protocol.TrustParams) (protocol.None, error) {
	return protocol.None{}, c.store.SetTrust(p.Extensions, p.Trusted)
}

// loadProjectSkills lists the project's skills for trusting, the nearest first.
func (s *setup) loadProjectSkills() {
	s.project.skills = shelf.InProject(&s.library, s.roots())
	s.project.extensions = slices.Grow(s.project.extensions, len(s.project.skills))
	for _, each := range s.project.skills {
		if each.State != protocol.SkillBroken {
			s.project.extensions = append(s.project.extensions, shelf.Extension(each.Skill))
		}
	}
}

// withSkillFindings fills in the findings of the skills among some extensions,
// which are worked out only when a person is to see them.
func (p *project) withSkillFindings(extensions []protocol.Extension) []protocol.Extension {
	for i, e := range extensions {
		if found, ok := skill.Find(p.skills, protocol.SkillRef{Name: e.Name, Hash: e.Hash}); ok && e.Kind == shelf.Kind {
			extensions[i].Findings = found.Checked().Summary()
		}
	}
	return extensions
}

func (c *caller) fileNames(ctx context.Context, p protocol.FilesParams) ([]string, error) {
	dir, err := c.directory(cmp.Or(p.Dir, "."))
	if err != nil {
		return nil, protocol.Usage(err)
	}
	return walk.Names(ctx, dir)
}
