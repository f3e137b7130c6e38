package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/spf13/cobra"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/transfer"
)

func (a *app) transferCommand(name, short string) *cobra.Command {
	t := transfer.Transfer{Untrusted: name == "pull"}
	cmd := command(name+" [PATH…]", short, func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // so that what was copied is noted
		defer stop()
		place, outcome, err := a.transfer(ctx, t, args)
		if ctx.Err() != nil {
			return exitStatus(exitInterrupted)
		} else if err != nil {
			return err
		}
		if err = a.report(outcome, func(w io.Writer) { printTransfer(w, a.lang(), t.DryRun, place, outcome) }); err == nil && len(outcome.Failed) > 0 {
			return exitStatus(exitFailed)
		}
		return err
	})
	cmd.Flags().BoolVar(&t.Force, "force", false, "overwrite files that have changed at the destination")
	cmd.Flags().BoolVar(&t.DryRun, "dry-run", false, "show what would be copied, and copy nothing")
	return cmd
}

// transfer pushes, or pulls from an untrusted side, and returns the destination.
func (a *app) transfer(ctx context.Context, t transfer.Transfer, paths []string) (place string, outcome transfer.Outcome, _ error) {
	box, err := protocol.OpenSandbox.Call(ctx, a, a.settings)
	if err != nil {
		return "", outcome, err
	}
	if a.server != "" { // which has no say in where files are read and written here
		box.Project = cmp.Or(a.settings.Boundary(), a.caller.Dir)
	}
	project, roots, err := a.locateInProject(box.Project, paths)
	if err != nil {
		return "", outcome, err
	}
	// With the sandbox off, only Suna's own data is out of reach.
	here, err := local.New(local.Setup{Project: project, Folder: a.folder, Env: a.env, Config: config.Sandbox{Backend: "off", Network: true}})
	if err != nil {
		return "", outcome, err
	}
	defer here.Close()
	machine, err := here.Enter(ctx, sandbox.Access{})
	if err != nil {
		return "", outcome, err
	}
	t.From, t.To, place = transfer.Folder{Machine: machine, Dir: project}, transfer.Workspace{Conn: a, Settings: a.settings}, box.Place
	if t.Untrusted {
		t.From, t.To, place = t.To, t.From, project
	}
	record := transfer.RecordIn(a.folder.Join("transfers"), a.server, box.Backend, box.Name, box.Place)
	t.Common = record.Load()
	if outcome, err = t.Run(ctx, roots); !t.DryRun {
		err = errors.Join(err, record.Save(t.Common))
	}
	return place, outcome, err
}

// locateInProject returns the project's real path, and typed paths relative to it.
func (a *app) locateInProject(project string, typed []string) (_ string, roots []string, err error) {
	if project, err = filepath.Abs(project); err == nil {
		project, err = filepath.EvalSymlinks(project)
	}
	dir, dirErr := filepath.EvalSymlinks(a.caller.Dir)
	if err = cmp.Or(err, dirErr); err != nil || len(typed) == 0 {
		return project, []string{"."}, err
	}
	for _, name := range typed {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if path, err = filepath.Rel(project, path); err != nil || !filepath.IsLocal(path) {
			return "", nil, protocol.Usage(i18n.Errorf("%q is not a path inside the project", name))
		}
		roots = append(roots, filepath.ToSlash(path))
	}
	return project, roots, nil
}

func printTransfer(w io.Writer, l i18n.Lang, dryRun bool, place string, o transfer.Outcome) {
	list := func(heading string, names []string) {
		const most = 30
		if len(names) > 0 {
			fmt.Fprintln(w, heading)
		}
		for _, name := range names[:min(len(names), most)] {
			fmt.Fprintln(w, " ", protocol.ShowPath(name))
		}
		if len(names) > most {
			fmt.Fprintln(w, " ", l.T("and %d more, which --json lists", len(names)-most))
		}
	}
	if place = plain.Line(place); len(o.Copied) == 0 {
		fmt.Fprintln(w, l.T("Nothing to copy to %s.", place))
	} else if dryRun {
		list(l.T("Would copy to %s:", place), o.Copied)
	} else {
		list(l.T("Copied to %s:", place), o.Copied)
	}
	list(l.T("Left, since only the destination has changed them:"), o.Newer)
	list(l.T("Left, though deleted at the source:"), o.Deleted)
	if len(o.Failed) > 0 {
		fmt.Fprintln(w, l.T("Not copied:"))
	}
	for _, f := range o.Failed {
		fmt.Fprintf(w, "  %s: %s\n", protocol.ShowPath(f.Path), plain.Line(l.Translate(f.Reason)))
	}
}
