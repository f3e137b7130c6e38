//go:build unix

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

// acpx starts that ACP client on one prompt. Its output has both sides' messages.
func (w *world) acpx(permissions string) (*exec.Cmd, func() outcome) {
	w.t.Helper()
	testenv.Need(w.t, "acpx")
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(w.t.Context(), "acpx", "--agent", "suna acp", "--cwd", w.dir, permissions, "--format", "json", "--timeout", "90", "exec", "Write a note")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, &stdout, &stderr
	check(w.t, cmd.Start())
	return cmd, func() outcome {
		_ = cmd.Wait() // the status says it all
		return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func TestAcpxApproves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(shell("echo hello | tee note.txt"), text("Written."))
	_, wait := w.acpx("--approve-all")
	out := wait()
	contains(t, out.stdout, `"session/request_permission"`, `"optionId":"once"}`, `"kind":"execute"`, `"status":"completed"`, "Written.", `"stopReason":"end_turn"`)
	if out.exit != 0 || w.read("note.txt") != "hello\n" {
		t.Errorf("acpx exited %d, and the note is %q: %s", out.exit, w.read("note.txt"), out.stderr)
	}
}

func TestAcpxRefuses(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", writeNote), text("Then I will not."))
	_, wait := w.acpx("--deny-all")
	out := wait()
	contains(t, out.stdout, `"type":"diff"`, `"status":"failed"`, "Then I will not.", `"stopReason":"end_turn"`)
	contains(t, spoken(w.lastRequest()), "the user did not allow this call")
	if out.exit != 5 || w.read("note.txt") != "" {
		t.Errorf("acpx exited %d, and the note is %q: %s", out.exit, w.read("note.txt"), out.stderr)
	}
}

func TestAcpxCancels(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Text: "Thinking", Hang: true})
	cmd, wait := w.acpx("--approve-all")
	w.await("the request", func() bool { return len(w.model.Requests()) > 0 })
	check(t, cmd.Process.Signal(os.Interrupt))
	contains(t, wait().stdout, `"session/cancel"`, `"stopReason":"cancelled"`)
	if status := report[[]protocol.State](w, "sessions")[0].Status; status != protocol.Cancelled {
		t.Errorf("the run is %s", status)
	}
}

func TestEditorAndTUIShareASession(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("First answer."), calls("writefile", writeNote), text("Second answer."))
	e := w.editor(sdk.ClientCapabilities{})
	e.open()
	e.prompt("From the editor")
	tui := w.tui("resume", string(e.session)).sees("From the editor", "First answer.").send("From the terminal")
	receive(e, e.requests).choose <- "once"
	tui.sees("Second answer.")
	e.gets("Second answer.")
	e.shows("agent: First answer.\nuser: From the terminal\ncall: edit Write note.txt\nagent: Second answer.")
}
