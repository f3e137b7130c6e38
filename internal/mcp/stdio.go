package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/i18n"
)

const (
	// grace is how long a server has to exit by itself once its input has ended.
	grace = time.Second
	// discoverTimeout is how long it has to answer the newest protocol's greeting.
	discoverTimeout = 3 * time.Second
)

// openStdio finds the newest protocol that the server speaks. Some older servers
// ignore its greeting, and some die of it, so they get a second start.
func (l *link) openStdio() (wire, error) {
	if l.host.Spawn == nil {
		return wire{}, errors.New(i18n.English("only servers with a url are allowed here"))
	}
	w, err := l.spawn()
	if err != nil {
		return w, err
	}
	var unanswered atomic.Bool
	if err = l.greet(w, "", hurryDiscovery(&unanswered)); err == nil || l.ctx.Err() != nil {
		return w, err
	}
	protocol := olderProtocol
	if unanswered.Load() && isRefusal(err) {
		protocol = "" // a new server that was only slow to start
	}
	if w, err = l.spawn(); err != nil {
		return w, err
	}
	return w, l.greet(w, protocol)
}

// hurryDiscovery makes the SDK fall back on "initialize" after a silence too.
func hurryDiscovery(unanswered *atomic.Bool) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method != "server/discover" {
				return next(ctx, method, req)
			}
			ctx, cancel := context.WithTimeout(ctx, discoverTimeout)
			defer cancel()
			result, err := next(ctx, method, req)
			unanswered.Store(ctx.Err() != nil)
			return result, err
		}
	}
}

func (l *link) spawn() (wire, error) {
	names := slices.Sorted(maps.Keys(l.settings.Env))
	env := l.host.Env.Without(names...)
	for _, name := range names {
		env = append(env, name+"="+l.settings.Env[name])
	}
	l.log.Reset()
	process, err := l.host.Spawn(Program{Command: l.settings.Command, Args: l.settings.Args, Dir: l.settings.Dir, Env: env, Stderr: &l.log})
	if err != nil {
		return wire{}, err
	}
	messages, filtered := io.Pipe()
	unreadable := make(chan error, 1)
	go func() {
		err := copyMessages(filtered, process.Stdout, &l.log)
		if errors.Is(err, bufio.ErrTooLong) {
			unreadable <- errTooLong()
		}
		filtered.CloseWithError(err)
	}()
	exited := make(chan error, 1)
	go func() {
		status, err := process.Wait()
		if err == nil {
			err = exitError(status, l.lastLogged())
		}
		exited <- err
		// A child that outlives the server could keep its output open for ever.
		process.Kill()
	}()
	cut := func() (fault error) {
		process.Stdin.Close()
		select {
		case fault = <-unreadable:
		case fault = <-exited:
		case <-time.After(grace):
		}
		process.Kill()
		process.Stdout.Close()
		messages.Close()
		return fault
	}
	return wire{&sdk.IOTransport{Reader: messages, Writer: process.Stdin, MaxLineLength: -1}, cut}, nil
}

func errTooLong() error {
	return errors.New(i18n.English("it sent a message of more than %d MB", maxMessage>>20))
}

func exitError(status int, log string) error {
	lines := strings.Split(log, "\n")
	// Runtimes follow the line that matters with a stack trace.
	for _, line := range slices.Backward(lines) {
		if strings.Contains(strings.ToLower(line), "error") && !strings.HasPrefix(line, " ") {
			lines = []string{line}
			break
		}
	}
	if log == "" {
		return errors.New(i18n.English("it exited with status %d", status))
	}
	return errors.New(i18n.English("it exited with status %d, saying: %s", status, strings.Join(lines[max(0, len(lines)-3):], " ")))
}

// copyMessages passes on a server's messages. Many servers also print banners
// and logs there, of which the SDK would die; those go to chatter.
func copyMessages(to io.Writer, from io.Reader, chatter io.Writer) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		var header struct {
			Version string `json:"jsonrpc"`
		}
		target := chatter
		if json.Unmarshal(line, &header) == nil && header.Version == "2.0" {
			target = to
		}
		if _, err := target.Write(append(slices.Clip(line), '\n')); err != nil {
			return err
		}
	}
	return lines.Err()
}
