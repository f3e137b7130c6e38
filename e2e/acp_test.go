package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

const writeNote = `{"path":"note.txt","content":"hello\n"}`

func TestEditorSeesATurnAsItHappens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("list.txt", "one\ntwo\nthree\nfour\nfive\nsix")
	held := make(chan struct{})
	first := calls("plan", `{"steps":[{"text":"Look","status":"done"},{"text":"Edit","status":"active"}]}`, "readfile", `{"path":"list.txt"}`)
	first.Reasoning, first.Text, first.Chunk, first.Until = "Let me see.", "Reading it.", 3, held
	w.says(first, calls("editfile", `{"path":"list.txt","edits":[{"old_string":"six","new_string":"6"}]}`), calls("readfile", `{"broken`), text("Done."))
	e := w.thread()
	turn := e.send(sdk.TextBlock("Use a digit"))
	w.await("text before the reply has ended", func() bool { return strings.Contains(e.transcript(), "Reading") })
	close(held)

	request := receive(e, e.requests)
	diff := sdk.ToolDiffContent(w.path("list.txt"), "three\nfour\nfive\n6", "three\nfour\nfive\nsix")
	contains(t, asJSON(request.ToolCall), asJSON(diff), asJSON(sdk.ToolCallLocation{Path: w.path("list.txt"), Line: new(int64(3))}))
	contains(t, asJSON(request.Options), "allow_once", "allow_always", "reject_once")
	request.choose <- "once"
	if usage := e.ends(turn, sdk.StopReasonEndTurn).Usage; usage.TotalTokens == 0 {
		t.Errorf("the usage is %+v", usage)
	}
	e.shows("thought: Let me see.\nagent: Reading it.\ncall: read Read list.txt\ncall: edit Edit list.txt\ncall: other Read\nagent: Done.")
	contains(t, e.wire(), `{"content":"Edit","priority":"medium","status":"in_progress"}`, `"usage_update"`, `"size":128000`, `"title":"Use a digit"`, `"status":"failed"`)
	contains(t, w.read("list.txt"), "five\n6")

	e.prompt("/diff")
	e.prompt("/undo")
	contains(t, e.transcript(), "```diff\n", "+6", "Undid “Use a digit”")
	contains(t, w.read("list.txt"), "five\nsix")
}

func TestEditorLoadsAndSharesSessions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", writeNote), text("Written."), text("Second."), text("Third."))
	w.suna("run", "--guard", "auto", "Write a note")
	e := w.thread() // which stays empty, and so out of every list
	listed, err := e.agent.ListSessions(e.ctx, sdk.ListSessionsRequest{Cwd: &w.dir})
	if err != nil || len(listed.Sessions) != 1 || *listed.Sessions[0].Title != "Write a note" {
		t.Fatalf("listed %s, %v", asJSON(listed), err)
	}
	e.session = listed.Sessions[0].SessionId
	loaded, err := e.agent.LoadSession(e.ctx, sdk.LoadSessionRequest{SessionId: e.session, Cwd: w.dir})
	if err != nil || loaded.Modes.CurrentModeId != "auto" {
		t.Fatalf("loaded %s, %v", asJSON(loaded), err)
	}
	history := "user: Write a note\ncall: edit Write note.txt\nagent: Written."
	e.shows(history)
	contains(t, e.wire(), asJSON(sdk.ToolDiffContent(w.path("note.txt"), "hello\n")))

	w.suna("run", "--continue", "--guard", "smart", "From elsewhere")
	e.gets("Second.")
	e.gets(`"currentModeId":"smart"`)
	e.prompt("From the editor")
	e.shows(history + "\nuser: From elsewhere\nagent: Second.Third.") // the editor shows its own prompt between them

	_, err = e.agent.DeleteSession(e.ctx, sdk.DeleteSessionRequest{SessionId: e.session})
	check(t, err)
	_, err = e.agent.LoadSession(e.ctx, sdk.LoadSessionRequest{SessionId: e.session, Cwd: w.dir})
	contains(t, asJSON(err), `"code":-32002`)
}

func TestEditorLoadsALongSessionWhoseFolderIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("gone/file", "")
	const steps = 200 // whose entries fill more than one page
	var want []string
	w.plays(func(r llmtest.Request) llmtest.Step {
		step := calls("readfile", fmt.Sprintf(`{"path":"file","offset":%d}`, len(r.Messages)))
		if step.Text = fmt.Sprintf("Step %d.", len(r.Messages)); len(r.Messages) > 2*steps {
			step.Calls = nil
		}
		return step
	})
	for i := range steps + 1 {
		want = append(want, fmt.Sprintf("Step %d.", 2*i+1))
	}
	w.suna("run", "--workspace", "gone", "Read")
	check(t, os.RemoveAll(w.path("gone")))
	e := w.thread()
	e.session = sdk.SessionId(report[[]protocol.State](w, "sessions")[0].ID)
	_, err := e.agent.LoadSession(e.ctx, sdk.LoadSessionRequest{SessionId: e.session, Cwd: w.dir})
	check(t, err)
	e.gets(want[steps])
	if got := regexp.MustCompile(`Step \d+\.`).FindAllString(e.wire(), -1); !slices.Equal(got, want) {
		t.Errorf("the editor got %q", got)
	}
}

func TestEditorsRequestIsWithdrawnWhenAnotherClientAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", writeNote), text("Written."))
	e := w.thread()
	turn := e.send(sdk.TextBlock("Write a note"))
	request := receive(e, e.requests)
	c := w.connect()
	state := invoke(w, c, protocol.Log, protocol.LogParams{Session: "latest"}).State
	invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: state.ID, Answer: protocol.Answer{Question: state.Questions[0].ID, Choice: protocol.Once}})
	receive(e, request.withdrawn)
	e.ends(turn, sdk.StopReasonEndTurn)
	contains(t, w.read("note.txt"), "hello")
}

func TestRunOutlivesTheEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", writeNote), text("Written."))
	first := w.thread()
	first.send(sdk.TextBlock("Write a note"))
	receive(first, first.requests)
	if status := first.quit(); status != 0 || first.stderr.Len() > 0 {
		t.Fatalf("suna acp exited %d: %s", status, &first.stderr)
	}
	e := w.editor(sdk.ClientCapabilities{})
	_, err := e.agent.LoadSession(e.ctx, sdk.LoadSessionRequest{SessionId: first.session, Cwd: w.dir})
	check(t, err)
	receive(e, e.requests).choose <- "once"
	e.gets("Written.")
	e.shows("user: Write a note\ncall: edit Write note.txt\nagent: Written.")
}

func TestEditorCancelsDuringAnApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(calls("writefile", writeNote), text("Next."))
	e := w.thread()
	turn := e.send(sdk.TextBlock("Write a note"))
	request := receive(e, e.requests)
	check(t, e.agent.Cancel(e.ctx, sdk.CancelNotification{SessionId: e.session}))
	e.ends(turn, sdk.StopReasonCancelled)
	contains(t, e.wire(), `"status":"failed"`)
	receive(e, request.withdrawn)
	e.prompt("Never mind")
	e.shows("call: edit Write note.txt\nagent: Next.")
	lacks(t, w.read("note.txt"), "hello")
	w.checkPrefixes()
}

func TestEditorAnswersOpenQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ask := calls("askuser", `{"question":"Which colour?","options":["red","green"]}`)
	w.says(ask, text("So be it."), ask, text("So be it."))
	answered := func(want string) {
		t.Helper()
		if messages := w.lastRequest().Messages; !strings.HasSuffix(messages[len(messages)-1].Text, want) {
			t.Fatalf("the model got %q, want %q", messages[len(messages)-1].Text, want)
		}
	}

	e := w.thread()
	e.prompt("Paint it")
	contains(t, e.transcript(), "agent: Which colour?\n\n1. red\n2. green")
	e.prompt("2")
	contains(t, e.transcript(), "So be it.")
	answered("green")

	e = w.editor(sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}})
	e.open()
	turn := e.send(sdk.TextBlock("Paint it"))
	f := receive(e, e.forms)
	contains(t, f.message, "Which colour?", "2. green")
	f.answer <- "mauve"
	e.ends(turn, sdk.StopReasonEndTurn)
	answered("mauve")
}

func TestEditorChoosesSettingsAndApprovesTrustAndPlans(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".suna/agents/poet.md", "---\ndescription: Rhymes\n---\nRhyme.\n")
	w.write(w.data.Config(), "[[models]]\nprovider = \"other\"\nmodel = \"big\"\nbase_url = \""+w.url+"/v1\"\n")
	w.says(text("The plan."), calls("writefile", writeNote), text("Carried out."))
	e := w.editor(sdk.ClientCapabilities{})
	contains(t, asJSON(e.open().ConfigOptions), `"currentValue":"test/scripted"`, `"value":"other/big"`, `"value":"plan"`)
	set := func(id sdk.SessionConfigId, value sdk.SessionConfigValueId) string {
		response, err := e.agent.SetSessionConfigOption(e.ctx, sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: e.session, ConfigId: id, Value: value}})
		return asJSON([]any{response, err})
	}
	contains(t, set("model", "other/big"), `"currentValue":"other/big"`)
	contains(t, set("agent", "plan"), `"currentValue":"plan"`)
	contains(t, set("guard", "sleepy"), "-32602", "readonly")
	_, err := e.agent.SetSessionMode(e.ctx, sdk.SetSessionModeRequest{SessionId: e.session, ModeId: "auto"})
	check(t, err)

	turn := e.send(sdk.TextBlock("Plan a note"))
	trust := receive(e, e.requests)
	contains(t, asJSON(trust.ToolCall), "Trust what this folder brings?", "poet")
	trust.choose <- "always"
	plan := receive(e, e.requests)
	contains(t, asJSON(plan.ToolCall), "Accept this plan")
	plan.choose <- "once"
	e.ends(turn, sdk.StopReasonEndTurn)
	contains(t, e.transcript(), "Carried out.")
	contains(t, w.read("note.txt"), "hello")
	contains(t, w.lastRequest().Model, "big")
}

func TestEditorAttachesImagesAndFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.setenv("SUNA_MODEL=test/seeing")
	w.write(w.data.Config(), "[[models]]\nprovider = \"test\"\nmodel = \"seeing\"\nstrengths = [\"multimodal\"]\nbase_url = \""+w.url+"/v1\"\n")
	w.write("a 文件.txt", "linked content")
	w.says(text("Seen."))
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	uri := func(name, fragment string) string {
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(w.path(name)), "/"), Fragment: fragment}).String()
	}
	e := w.thread()
	e.ends(e.send(sdk.TextBlock("Compare "), sdk.ResourceLinkBlock("a", uri("a 文件.txt", "")), sdk.TextBlock(" with "),
		sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: uri("b.go", "L1:2"), Text: "unsaved content"}}),
		sdk.ImageBlock(base64.StdEncoding.EncodeToString(picture.Bytes()), "image/png")), sdk.StopReasonEndTurn)
	contains(t, spoken(w.lastRequest()), "Compare a 文件.txt with b.go#L1:2", "linked content", "unsaved content")
	contains(t, string(w.lastRequest().Body), "data:image/png;base64,")

	contains(t, e.fails(e.send(sdk.ImageBlock("?", "image/png"))), "not in Base64")
	contains(t, e.fails(e.send(sdk.AudioBlock("", "audio/wav"))), "no audio")
	e.send(sdk.TextBlock(strings.Repeat("x", 11<<20)))
	receive(e, e.agent.Done())
	if e.quit() != 1 || !strings.Contains(e.stderr.String(), "at most 10 MB") {
		t.Errorf("after a huge message: %s", &e.stderr)
	}
}

func TestEditorGoesOnAfterFailuresAndALostDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(llmtest.Step{Status: 400, Error: "no such luck"}, llmtest.Step{Text: "Half", Hang: true}, text("Whole."))
	e := w.thread()
	contains(t, e.fails(e.send(sdk.TextBlock("Try"))), "no such luck")
	turn := e.send(sdk.TextBlock("/retry"))
	e.gets("Half")
	w.killDaemon()
	contains(t, e.fails(turn), "the daemon stopped")
	contains(t, w.suna("status"), "not running")
	e.prompt("/retry")
	e.shows("agent: Half> the daemon stopped during this run\n\nWhole.")
}

func TestEditorsCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.says(text("No such command."), calls("goal", `{"status":"met","evidence":"It is *so*."}`), text("Met."), text("Tidied."))
	w.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor.\n")
	w.suna("skills", "add", "--yes", w.path("tidy"))
	e := w.thread()
	e.gets(`"name":"compact"`)
	e.gets(`"name":"tidy"`)
	e.prompt("/etc/hosts is what?")
	e.prompt("/goal make it so")
	e.prompt("/tidy the hall")
	contains(t, spoken(w.lastRequest()), "Sweep the floor.")
	e.prompt("/Context")
	e.prompt("/usage 3")
	e.prompt("/status")
	contains(t, e.transcript(), "No such command.", "Goal: make it so", `It is \*so\*.`, "System prompt", "test/scripted", "suna resume "+string(e.session))
	contains(t, e.fails(e.send(sdk.TextBlock("/undo the last edit, please"))), "Usage: /undo")
}

func TestEditorBringsItsMCPServers(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-everything")
	w := newWorld(t)
	w.says(calls("call_tool", `{"name":"mcp__the-editors__get-env","arguments":{}}`), text("Seen."), text("Prompted."))
	e := w.editor(sdk.ClientCapabilities{})
	e.open(sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "the editors", Command: "mcp-server-everything", Env: []sdk.EnvVariable{{Name: "COLOUR", Value: "mauve"}}}})
	turn := e.send(sdk.TextBlock("Look"))
	receive(e, e.requests).choose <- "once"
	e.ends(turn, sdk.StopReasonEndTurn)
	contains(t, spoken(w.lastRequest()), "mauve")
	lacks(t, e.wire(), "SUNA_API_KEY")
	e.gets(`"name":"the-editors:simple-prompt"`)
	e.prompt("/the-editors:simple-prompt")
	contains(t, spoken(w.lastRequest()), "simple prompt without arguments")
	lacks(t, w.suna("mcp", "list"), "the-editors")
}
