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
	out := Head{Limit: 64 << 10}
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
		err = fmt.Errorf("exit status %d: %s", status, plain.Short(out.String(), 600))
	}
	return out.String(), err
}

// A Head keeps the start of what is written to it.
type Head struct {
	Limit int
	kept  []byte
}

func (h *Head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.Limit-len(h.kept))]...)
	return len(p), nil
}

func (h *Head) String() string { return string(h.kept) }
