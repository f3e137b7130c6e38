package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suna/internal/attachment"
	"suna/internal/client"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// maxPiped bounds standard input, in bytes.
const maxPiped = 8 << 20

type runFlags struct {
	protocol.SubmitParams
	resume, goal, detach bool
	images               []string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := command("run [PROMPT]", "Do a task without the TUI: the answer on stdout, progress on stderr", func(ctx context.Context, args []string) error {
		f.Text = strings.Join(args, " ")
		return a.conclude(a.run(ctx, f))
	})
	cmd.Long = `Do a task without the TUI: the answer goes to stdout and progress to stderr.
Piped input is attached to the prompt. With --continue or --session and no
prompt, follow the session's run, or take up one that was interrupted.`
	cmd.Example = `  suna run "fix the failing test"
  git diff | suna run "review this"
  suna run --continue "now add a changelog entry"`
	flags := cmd.Flags()
	flags.BoolVarP(&f.resume, "continue", "c", false, "continue this directory's latest session")
	flags.StringVar(&f.Session, "session", "", "continue the session `ID`")
	flags.StringArrayVar(&f.images, "image", nil, "attach the image `FILE`; may be repeated")
	flags.BoolVar(&f.goal, "goal", false, "keep working until the prompt is met or blocked")
	flags.BoolVar(&f.detach, "detach", false, "print the session's ID and leave the run going")
	flags.IntVar(&f.MaxTurns, "max-turns", 0, "stop after `N` replies of the model")
	flags.Float64Var(&f.MaxCost, "max-cost", 0, "stop once the run has cost `USD`")
	return cmd
}

// A runResult is the last line of `run --json`.
type runResult struct {
	Type    string             `json:"type"`
	Status  protocol.RunStatus `json:"status"`
	Session string             `json:"session"`
	Text    string             `json:"text"`
	Usage   llm.Usage          `json:"usage"`
	Cost    *float64           `json:"cost"`
	Error   string             `json:"error,omitempty"`
}

func (a *app) run(ctx context.Context, f runFlags) (runResult, error) {
	p, err := a.submission(f)
	if err != nil {
		return runResult{}, protocol.Usage(err)
	}
	runtime.GOMAXPROCS(1) // following a run is light work, and idle threads would spin beside it
	w := a.newWatcher()
	defer w.close()
	// A detached run's questions wait for whoever attaches.
	p.Unattended, p.Detached = w.terminal == nil && !f.detach, f.detach
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	started := make(chan protocol.SessionID, 1)
	go func() {
		<-interrupts
		signal.Stop(interrupts) // a second Ctrl+C leaves at once, even if the daemon hangs
		_, _ = protocol.Cancel.Call(ctx, a, <-started)
	}()

	submitted, err := a.submitOrAttach(ctx, p)
	if err != nil {
		return runResult{}, err
	}
	for _, warning := range submitted.Warnings {
		w.note(a.lang().Translate(warning))
	}
	result := runResult{Session: submitted.Session, Status: protocol.Running}
	if f.detach {
		return result, nil
	}
	started <- protocol.SessionID{Session: submitted.Session}
	end, err := w.follow(ctx, submitted)
	if errors.Is(err, client.ErrLost) {
		err = i18n.Errorf("the daemon stopped during this run; continue it with `suna run --session %s`", submitted.Session)
	}
	result.Status, result.Text, result.Usage, result.Cost, result.Error = end.Status, end.Text, end.Usage, end.Cost, end.Error
	return result, err
}

func (a *app) submission(f runFlags) (protocol.SubmitParams, error) {
	p := f.SubmitParams
	if f.resume && p.Session != "" {
		return p, i18n.Errorf("give --continue or --session, not both")
	}
	if p.Settings = a.settings; f.resume {
		p.Session = "latest"
	}
	if p.MaxTurns < 0 || !(p.MaxCost >= 0) {
		return p, i18n.Errorf("--max-turns and --max-cost cannot be negative")
	}
	files := attachment.Files{Dir: a.caller.Dir, Env: a.env}
	var err error
	if p.Attachments, err = files.Read(append(f.images, files.Mentioned(p.Text)...)...); err != nil {
		return p, err
	}
	for _, image := range p.Attachments[:len(f.images)] {
		if !attachment.IsImage(image.Data) {
			return p, fmt.Errorf("%s: %s", image.Name, i18n.English("it is not a PNG, JPEG, GIF, WebP or BMP image"))
		}
	}
	piped, err := a.readPiped()
	switch {
	case err != nil:
		return p, err
	case strings.TrimSpace(piped) != "" && p.Text == "":
		p.Text, p.Piped = piped, true
	case strings.TrimSpace(piped) != "":
		p.Attachments = append(p.Attachments, protocol.Attachment{Name: "standard input", Text: piped})
	case p.Text == "" && p.Session == "" && len(f.images) == 0:
		return p, i18n.Errorf("there is no prompt; try: suna run \"explain this project\"")
	}
	if p.Retry = p.Text == "" && len(f.images) == 0; f.goal {
		p.Goal = p.Text
	}
	return p, nil
}

func (a *app) readPiped() (string, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return "", nil
	}
	lang := a.lang()
	defer time.AfterFunc(time.Second, func() {
		fmt.Fprintln(os.Stderr, lang.T("Waiting for standard input to end (redirect it from %s to send none)…", os.DevNull))
	}).Stop()
	data, err := io.ReadAll(io.LimitReader(os.Stdin, maxPiped+1))
	if err != nil {
		return "", i18n.Errorf("cannot read standard input: %w", err)
	}
	if len(data) > maxPiped {
		return "", i18n.Errorf("standard input is over %d MB; save it to a file and name that in the prompt", maxPiped>>20)
	}
	text, ok := attachment.AsText(data)
	if !ok {
		return "", i18n.Errorf("standard input is not UTF-8 or UTF-16 text; save it to a file and name that in the prompt")
	}
	return text, nil
}

// submitOrAttach submits a task. With none, it joins the session's run or takes
// up one that did not finish.
func (a *app) submitOrAttach(ctx context.Context, p protocol.SubmitParams) (protocol.Submitted, error) {
	if p.Retry {
		page, err := protocol.Log.Call(ctx, a, protocol.LogParams{Session: p.Session})
		switch state := page.State; {
		case err != nil:
			return protocol.Submitted{}, err
		case state.Status.Live():
			// Starting one entry back brings the state, and so any open question.
			return protocol.Submitted{Session: state.ID, Cursor: protocol.Cursor{Seq: state.Seq - 1}}, nil
		case state.Status == protocol.Done:
			return protocol.Submitted{}, protocol.Usage(i18n.Errorf("that session's last run is done; give a prompt to continue it"))
		}
	}
	return protocol.Submit.Call(ctx, a, p)
}

// conclude reports how a run ended, and returns its exit status.
func (a *app) conclude(result runResult, err error) error {
	result.Type = "result"
	if err != nil {
		result.Status, result.Error = protocol.Failed, err.Error()
	} else if result.Status == protocol.Interrupted {
		result.Status = protocol.Failed
	}
	if a.json {
		err = cmp.Or(err, newEncoder(os.Stdout).Encode(result))
	} else if result.Status == protocol.Running {
		fmt.Println(result.Session)
		fmt.Fprintln(os.Stderr, a.lang().T("Running in the background. Attach with: suna resume %s", result.Session))
	}
	switch {
	case err != nil:
		return err
	case result.Status == protocol.Done, result.Status == protocol.Running:
		return nil
	case result.Status == protocol.Cancelled:
		return exitStatus(exitInterrupted)
	case result.Status == protocol.NeedsApproval:
		a.warn(i18n.English("a call was refused because nobody could approve it; run in a terminal, or choose --guard smart or auto"))
		return exitStatus(exitNeedsApproval)
	}
	return errors.New(plain.Text(result.Error))
}
