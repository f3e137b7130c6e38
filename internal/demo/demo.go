// Package demo sets the stage for `suna demo`: a temporary project and data
// folder, and a scripted model on a loopback port. Everything else is real.
package demo

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm/llmtest"
)

// A Stage is where the tour takes place.
type Stage struct {
	Project string
	Folder  config.Folder
	Env     config.Env // selects the folder and the model
	Task    string     // the first thing to ask

	root   string
	server *http.Server
}

// Start makes the stage, which looks as the user's settings say.
func Start(lang i18n.Lang, env config.Env, ui config.UI) (*Stage, error) {
	root, err := os.MkdirTemp("", "suna-demo-")
	if err != nil {
		return nil, err
	}
	s := &Stage{
		Project: filepath.Join(root, "cafe"), Folder: config.Folder(filepath.Join(root, "data")), root: root,
		Task:   lang.T("The test of the bill fails. Find out why and fix it."),
		server: &http.Server{Handler: llmtest.New(script(lang)), ReadHeaderTimeout: time.Minute},
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	go func() { _ = s.server.Serve(listener) }() // until Close
	s.Env = append(env.Without("SUNA_HOME", "SUNA_MODEL", "SUNA_BASE_URL", "SUNA_API_KEY", "SUNA_PROTOCOL", "SUNA_CONTEXT_WINDOW", "SUNA_SERVER", "SUNA_TOKEN"),
		"SUNA_HOME="+string(s.Folder), "SUNA_MODEL=demo/scripted",
		"SUNA_PROTOCOL=anthropic", // the one protocol that tells the script when a call has failed
		fmt.Sprintf("SUNA_BASE_URL=http://%s/v1", listener.Addr()))

	errs := []error{s.Folder.Create(), os.Mkdir(s.Project, 0o755)}
	for name, content := range map[string]string{billFile: bill, testFile: test} {
		errs = append(errs, os.WriteFile(filepath.Join(s.Project, name), []byte(content), 0o644))
	}
	for key, value := range map[string]string{"theme": ui.Theme, "locale": ui.Locale, "display": ui.Display} {
		if value != "" {
			errs = append(errs, config.Set(s.Folder.Config(), []string{"ui", key}, value))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the model and removes the stage.
func (s *Stage) Close() error { return errors.Join(s.server.Close(), os.RemoveAll(s.root)) }
