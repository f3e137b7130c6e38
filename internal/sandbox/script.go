package sandbox

import (
	"context"
	"fmt"
	"strings"

	"suna/internal/plain"
)

// Quote makes text one word for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Run runs a script of Suna's own, which must succeed, and returns the start of
// what it printed.
func Run(ctx context.Context, m Machine, dir, script string) (string, error) {
	var out head
	p, err := m.Start(Command{Script: script, Dir: dir, Output: &out})
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	status, err := p.Wait()
	p.Kill()
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil && status != 0:
		err = fmt.Errorf("exit status %d: %s", status, plain.Short(string(out), 600))
	}
	return string(out), err
}

type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
