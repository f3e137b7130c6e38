// Package demo sets the stage for `suna demo`: a temporary project and data
// folder, and a scripted model on a loopback port. Everything else is real.
//
// A second process owns all that, and clears it away when its input closes. The
// system closes it however the tour ends, so even a killed one leaves nothing.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/daemon"
	"suna/internal/i18n"
	"suna/internal/llm/llmtest"
)

// A Stage is where the tour takes place.
type Stage struct {
	Project string
	Folder  config.Folder
	Env     config.Env // selects the folder and the model
	Task    string     // the first thing to ask

	owner *exec.Cmd
	input io.Closer // the owner's
}

// Start runs a command that calls [Serve], and returns its stage for a user with this environment.
func Start(owner *exec.Cmd, env config.Env) (*Stage, error) {
	owner.SysProcAttr, owner.Stderr = client.Detached(), os.Stderr
	input, inputErr := owner.StdinPipe()
	output, outputErr := owner.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, owner.Start()); err != nil {
		return nil, err
	}
	s := &Stage{owner: owner, input: input}
	if json.NewDecoder(output).Decode(s) != nil {
		return nil, i18n.Errorf("the demo did not start: %w", s.Close())
	}
	s.Env = append(env.Without("SUNA_API_KEY", "SUNA_CONTEXT_WINDOW", "SUNA_SERVER", "SUNA_TOKEN"), s.Env...)
	return s, nil
}

// Close waits for the stage to be cleared away.
func (s *Stage) Close() error { return errors.Join(s.input.Close(), s.owner.Wait()) }

// Serve makes a stage that looks as the user's settings say, describes it on
// output, and runs its model and daemon until input ends.
func Serve(ctx context.Context, lang i18n.Lang, ui config.UI, input io.Reader, output io.Writer) (err error) {
	// With SIGPIPE, a tour that is killed at once would end this process before it had cleared up.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGPIPE)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		stop()
	}()
	root, err := os.MkdirTemp("", "suna-demo-")
	if err != nil {
		return err
	}
	defer func() {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // Windows does not remove an open file
		err = errors.Join(err, os.RemoveAll(root))
	}()
	if root, err = filepath.EvalSymlinks(root); err != nil { // the daemon knows a directory by its real path
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	model := &http.Server{Handler: llmtest.New(script(lang)), ReadHeaderTimeout: time.Minute}
	defer model.Close()
	go func() { _ = model.Serve(listener) }() // until it is closed

	s := Stage{Project: filepath.Join(root, "cafe"), Folder: config.Folder(filepath.Join(root, "data")), Task: lang.T("The test of the bill fails. Find out why and fix it.")}
	s.Env = config.Env{
		"SUNA_HOME=" + string(s.Folder), "SUNA_MODEL=demo/scripted", fmt.Sprintf("SUNA_BASE_URL=http://%s/v1", listener.Addr()),
		"SUNA_PROTOCOL=anthropic", // the one protocol that tells the script when a call has failed
	}
	if err := errors.Join(s.Folder.Create(), config.Set(s.Folder.Config(), []string{"ui"}, ui), os.Mkdir(s.Project, 0o755),
		os.WriteFile(filepath.Join(s.Project, billFile), []byte(bill), 0o644),
		os.WriteFile(filepath.Join(s.Project, testFile), []byte(test), 0o644)); err != nil {
		return err
	}
	return daemon.Run(ctx, s.Folder, func() { _ = json.NewEncoder(output).Encode(s) }) // if nobody reads it, input has ended too
}
