package builtin

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"suna/internal/tool"
)

// maxSaved is how many long outputs a session keeps on disk.
const maxSaved = 16

// savedOutput puts output that is too long to show where the model can search it.
type savedOutput struct {
	mu    sync.Mutex
	paths []string
}

// save returns a remark that says where the text is, or why it is nowhere.
func (s *savedOutput) save(env *tool.Env, text string) string {
	path := join(env, env.Machine.Info().Temp, "suna-output-"+strings.ToLower(rand.Text()[:10])+".txt")
	if err := env.Machine.WriteFile(path, strings.NewReader(text), 0o600); err != nil {
		return fmt.Sprintf("the rest could not be saved: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paths = append(s.paths, path); len(s.paths) > maxSaved {
		_ = env.Machine.RemoveAll(s.paths[0]) // at worst it stays in a temporary folder
		s.paths = s.paths[1:]
	}
	return "use search or readfile on " + path
}
