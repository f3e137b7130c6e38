package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"suna/internal/daemon/team"
	"suna/internal/daemon/tenant"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

func (a *app) databaseURL() (string, error) {
	url := strings.TrimSpace(a.env.Get("SUNA_DATABASE_URL"))
	if url == "" {
		return "", protocol.Usage(i18n.Errorf("set SUNA_DATABASE_URL to a PostgreSQL database, such as postgres://suna@db.example.com/suna"))
	}
	return url, nil
}

func (a *app) serveCommand() *cobra.Command {
	var options team.Options
	cmd := command("serve", "Run a node of the team server", func(ctx context.Context, _ []string) (err error) {
		if (options.TLSCert == "") != (options.TLSKey == "") {
			return protocol.Usage(i18n.Errorf("give both --tls-cert and --tls-key, or neither"))
		}
		if options.DatabaseURL, err = a.databaseURL(); err != nil {
			return err
		}
		options.Host = &tenant.Host{Folder: a.folder, ConfigFile: a.configPath(), Sandbox: a.settings.Sandbox, Env: a.env.Without("SUNA_DATABASE_URL")}
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop) // a second signal does not wait
		return team.Serve(ctx, options)
	})
	cmd.Long = `Run a node of the team server, on the PostgreSQL database in SUNA_DATABASE_URL.
The settings file gives the models, and must name a remote sandbox back end.`
	flags := cmd.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8420", "take clients at `HOST:PORT`")
	flags.StringVar(&options.TLSCert, "tls-cert", "", "the certificate chain, a PEM `FILE`")
	flags.StringVar(&options.TLSKey, "tls-key", "", "its key, a PEM `FILE`")
	flags.BoolVar(&options.BehindProxy, "behind-proxy", false, "allow plain HTTP off loopback, because a proxy ends TLS")
	flags.DurationVar(&options.Grace, "grace", 25*time.Second, "when stopping, how long to let runs finish their steps")
	return cmd
}

// serverStatus is `suna status` for the client of a team server.
func (a *app) serverStatus(ctx context.Context) error {
	c, err := a.connect(ctx, nil)
	if err != nil {
		return err
	}
	status := struct {
		Running bool `json:"running"`
		protocol.Daemon
		Server string `json:"server"`
	}{true, c.Daemon, a.server}
	status.Clients-- // this one
	return a.report(status, func(w io.Writer) { fmt.Fprintln(w, a.lang().Translate(a.connectedAs())) })
}

func (a *app) connectedAs() string {
	d := a.client.Daemon
	return i18n.English("Connected to %s (version %s) as %s of %s. Runs: %d.", a.server, plain.Line(d.Version), plain.Line(d.User), plain.Line(d.Account), d.Runs)
}
