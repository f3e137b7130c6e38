package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/sandbox"
	"suna/internal/tool"
	"suna/internal/tool/capture"
)

const (
	defaultTimeout = 120 // seconds
	maxTimeout     = 4 * 60 * 60
	// A background command is watched for this long, in case it fails at once.
	startWatch = 300 * time.Millisecond
	// Progress is shown no more often than this.
	progressEvery = 50 * time.Millisecond
)

type execInput struct {
	Command     string `json:"command,omitempty"`
	Timeout     int    `json:"timeout,omitempty" jsonschema:"Seconds, default 120"`
	Background  bool   `json:"background,omitempty" jsonschema:"Keep running as a job"`
	Unsandboxed bool   `json:"unsandboxed,omitempty" jsonschema:"Ask to run outside the sandbox"`
	Job         int    `json:"job,omitempty"`
	Action      string `json:"action,omitempty" enum:"read,stop,list"`
}

func (s *Set) exec() tool.Tool {
	return tool.New(tool.Def[execInput]{
		Name: "exec",
		Description: "Run a command in a new shell in the working directory, with no terminal or input. " +
			"Or manage jobs with action; read waits up to timeout, if given, for the job to end.",
		Intent: execIntent,
		Run: func(ctx context.Context, env *tool.Env, in execInput) (tool.Output, error) {
			if in.Command == "" {
				return s.manageJob(ctx, env, in)
			}
			return s.runCommand(ctx, env, in)
		},
	})
}

func execIntent(_ context.Context, _ *tool.Env, in execInput) (tool.Intent, error) {
	var problem string
	switch {
	case in.Timeout < 0 || in.Timeout > maxTimeout:
		problem = fmt.Sprintf("timeout is in seconds, from 1 to %d", maxTimeout)
	case in.Command != "" && (in.Job != 0 || in.Action != ""):
		problem = "give either command, or job and action, but not both"
	case strings.ContainsRune(in.Command, 0):
		problem = "the command contains a NUL character"
	case !isBlank(in.Command):
		return tool.Intent{Subject: in.Command, Effects: []tool.Effect{{Kind: tool.Run, Target: in.Command, Unconfined: in.Unsandboxed}}}, nil
	case in.Command != "" || in.Action == "" && in.Job == 0:
		problem = "command is missing"
	case in.Action == "list":
		return tool.Intent{Subject: "list jobs"}, nil
	case in.Action == "" || in.Job == 0:
		problem = "job and action (read or stop) go together"
	default:
		return tool.Intent{Subject: fmt.Sprintf("%s job %d", in.Action, in.Job)}, nil
	}
	return tool.Intent{}, errors.New(problem)
}

func (s *Set) runCommand(ctx context.Context, env *tool.Env, in execInput) (tool.Output, error) {
	if in.Background && s.Running() >= maxJobs {
		return tool.Output{}, fmt.Errorf("%d jobs are running already; stop one first", maxJobs)
	}
	j, err := startJob(env, in)
	if err != nil {
		return tool.Output{}, fmt.Errorf("the command could not be started: %w", err)
	}
	seconds := cmp.Or(in.Timeout, defaultTimeout)
	limit := time.Duration(seconds) * time.Second
	if in.Background {
		limit = startWatch
	}
	exited := j.watch(ctx, env.Session, j.exited, limit)
	if ctx.Err() != nil || !exited && !in.Background {
		j.stop()
		out := s.collect(env, j)
		if ctx.Err() == nil {
			out.Text = withNotes(out.Text, fmt.Sprintf("Timed out after %d s and was stopped. If it needs longer, set timeout or background.", seconds))
			out.Failed, out.Summary = true, i18n.English("timed out after %d s", seconds)
		}
		return out, ctx.Err()
	}
	running := j.running() // asked first, so that no last words are missed
	out := s.collect(env, j)
	if exited && j.err != nil {
		j.stop()
		return out, j.err
	}
	if exited && j.status != 0 {
		out.Text = withNotes(out.Text, fmt.Sprintf("Exit status %d", j.status), j.sandboxHint(env, out.Text))
		out.Failed, out.Summary = true, i18n.English("exit status %d", j.status)
	} else if exited {
		out.Text = withNotes(out.Text, j.sandboxHint(env, out.Text))
	}
	if running {
		id, what := s.jobs.add(j), "Running"
		if exited {
			what = "The shell has exited, but what it started is still running"
		}
		out.Text = withNotes(out.Text, fmt.Sprintf(`%s as job %d. Use exec with job=%d and action "read" or "stop".`, what, id, id))
		out.Summary = cmp.Or(out.Summary, i18n.English("running as job %d", id))
	}
	out.Text = cmp.Or(out.Text, "(no output)")
	return out, nil
}

// collect takes what a job has printed since the model last looked.
func (s *Set) collect(env *tool.Env, j *job) tool.Output {
	text, total := j.output.Take()
	if head, tail := capture.Ends(text); tail != "" {
		text = withNotes(head, fmt.Sprintf("… the middle of %s of output is left out; %s", size(total), s.saved.save(env, text))) + "\n" + tail
	}
	return tool.Output{Text: strings.TrimRight(text, "\n")}
}

// commandEnv is the client's environment, set so that nothing waits for a person.
func commandEnv(env *tool.Env) []string {
	overrides := []string{
		"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "PSQL_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
		// An editor that changes nothing accepts git's message for a merge or a rebase.
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive",
		"TERM=dumb", "NO_COLOR=1", "PYTHONUNBUFFERED=1", "PWD=" + env.Dir,
	}
	var inherited config.Env
	if !env.Machine.Info().Remote { // there, the client's PATH and HOME would be wrong and its secrets astray
		names := []string{"GPG_TTY", "OLDPWD"}
		for _, pair := range overrides {
			name, _, _ := strings.Cut(pair, "=")
			names = append(names, name)
		}
		inherited = env.Vars.Without(names...)
	}
	return append(inherited, overrides...)
}

// sandboxHint tells the model how to ask for more, when output reads like a denial.
func (j *job) sandboxHint(env *tool.Env, output string) string {
	info := env.Machine.Info()
	if j.unsandboxed || info.Policy == nil || info.Unconfined || !looksDenied(output, j.status != 0, info.Policy) {
		return ""
	}
	return "The sandbox may have caused this. If the command needs that access, run it again with unsandboxed=true, which asks the user."
}

func looksDenied(output string, failed bool, policy *sandbox.Policy) bool {
	// A pipe or a later command can hide a failure, so the surest sign counts anyway.
	signs := []string{": read-only file system"}
	if failed {
		signs = append(signs, "read-only file system", "permission denied", "operation not permitted", "device or resource busy",
			"eacces", "eperm", "erofs", "no new privileges", "host key verification failed")
	}
	if failed && !policy.Network {
		signs = append(signs, "network is unreachable", "could not resolve", "name resolution", "no such host", "getaddrinfo", "failed to connect")
	}
	output = strings.ToLower(output)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
