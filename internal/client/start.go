package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// patience bounds the wait for a daemon to start or stop.
const patience = 30 * time.Second

// start makes sure that exactly one daemon is started, however many clients race.
func start(ctx context.Context, folder config.Folder, caller protocol.Caller) (*Client, error) {
	if err := folder.Create(); err != nil {
		return nil, err
	}
	lock, err := acquire(ctx, filepath.Join(folder.Run(), "start.lock"))
	if err != nil {
		return nil, i18n.Errorf("another client is still starting the daemon: %w", err)
	}
	defer lock.Close()
	if c, err := Connect(ctx, folder, caller); !errors.Is(err, ErrNotRunning) {
		return c, err
	}
	if err := spawn(folder, caller.Env); err != nil {
		return nil, err
	}
	c, err := Connect(ctx, folder, caller)
	if errors.Is(err, ErrNotRunning) {
		err = i18n.Errorf("the daemon did not start; see %s", filepath.Dir(folder.Log()))
	}
	return c, err
}

// spawn starts a daemon and waits for the empty line that it prints when it is
// ready. Anything else that it prints is the reason why it is not.
func spawn(folder config.Folder, env config.Env) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	keepDescriptors()
	cmd := exec.Command(program, "daemon")
	cmd.Dir, cmd.SysProcAttr = string(folder), Detached()
	// The daemon outlives this client and serves others, so it gets only what
	// describes the machine: no key, and nothing of this terminal's.
	cmd.Env = []string{"SUNA_HOME=" + string(folder)}
	for _, name := range []string{"PATH", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "SystemRoot", "TEMP", "TMP", "GORACE", "GOCOVERDIR", "SUNA_SANDBOX_TIER"} {
		if value := env.Get(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return i18n.Errorf("cannot start the daemon: %w", err)
	}
	defer func() {
		go cmd.Wait() //nolint:errcheck // only so that a daemon which exits first leaves no zombie
	}()
	said := bufio.NewReader(output)
	if first, _ := said.Peek(1); string(first) == "\n" {
		return nil
	}
	complaint, err := io.ReadAll(said)
	if len(complaint) > 0 {
		return protocol.Usage(errors.New(strings.TrimSpace(string(complaint))))
	}
	return err
}

func awaitExit(ctx context.Context, folder config.Folder) error {
	// Holding the start lock keeps a successor from taking the daemon's place first.
	starting, err := acquire(ctx, filepath.Join(folder.Run(), "start.lock"))
	if err != nil {
		return err
	}
	defer starting.Close()
	lock, err := acquire(ctx, folder.Lock())
	if err != nil {
		return i18n.Errorf("the daemon has not stopped: %w", err)
	}
	return lock.Close()
}

func acquire(ctx context.Context, path string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	return lock, err
}
