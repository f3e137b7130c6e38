package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
)

// A Program is one of the user's own, such as ssh or docker, which knows how to
// reach a machine.
type Program struct {
	Path string
	Env  config.Env
}

// Find returns the first of some programs that is on a client's PATH.
func Find(env config.Env, names ...string) (Program, error) {
	for _, name := range names {
		candidates := []string{name}
		if !filepath.IsAbs(name) {
			candidates = each(filepath.SplitList(env.Get("PATH")), func(dir string) string { return filepath.Join(dir, name) })
		}
		for _, candidate := range candidates {
			if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(path) {
				return Program{path, env}, nil
			}
		}
	}
	return Program{}, errors.New(i18n.English("%s is not installed, or not on PATH", strings.Join(names, " / ")))
}

func (p Program) command(ctx context.Context, args []string) (*exec.Cmd, *plain.Tail) {
	cmd, words := exec.CommandContext(ctx, p.Path, args...), &plain.Tail{}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append([]string{}, p.Env...), words, time.Second
	return cmd, words
}

// Output runs the program to its end.
func (p Program) Output(ctx context.Context, args ...string) ([]byte, error) {
	cmd, words := p.command(ctx, args)
	out, err := cmd.Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), p.explain(words, err))
	}
	return out, nil
}

// Open starts the program with arguments that make it run Launcher on a machine.
func (p Program) Open(ctx context.Context, login bool, args ...string) (*Conn, error) {
	cmd, words := p.command(context.Background(), args)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, sink := io.Pipe()
	cmd.Stdout = sink
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &pipes{process: cmd.Process, input: input, output: output, exited: make(chan struct{})}
	go func() {
		s.err = p.explain(words, cmp.Or(cmd.Wait(), io.ErrUnexpectedEOF))
		sink.CloseWithError(s.err)
		close(s.exited)
	}()
	return Open(ctx, s, login)
}

// pipes is the input and output of a program.
type pipes struct {
	process *os.Process
	input   io.WriteCloser
	output  *io.PipeReader
	exited  chan struct{}
	err     error
}

func (s *pipes) Read(p []byte) (int, error) { return s.output.Read(p) }

func (s *pipes) Write(p []byte) (int, error) {
	n, err := s.input.Write(p)
	if err != nil {
		s.Close()
		return n, s.err // says more than "broken pipe"
	}
	return n, nil
}

// Close gives the end of input a moment to reach the agent, which ends all commands.
func (s *pipes) Close() error {
	s.input.Close()
	select {
	case <-s.exited:
	case <-time.After(2 * time.Second):
		s.output.Close()
		_ = s.process.Kill() // unless it has just exited
		<-s.exited
	}
	return nil
}

// explain returns a program's last words, if it had any, in place of its error.
func (p Program) explain(words *plain.Tail, err error) error {
	const most = 2000
	lines := slices.Collect(strings.Lines(words.String()))
	said := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "setlocale") }), "")
	if text := plain.Line(said[max(0, len(said)-most):]); text != "" {
		return errors.New(text)
	}
	return fmt.Errorf("%s: %w", filepath.Base(p.Path), err)
}
