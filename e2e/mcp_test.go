package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
	"suna/internal/sandbox/local"
	"suna/internal/testenv"
)

func mcpWorld(t testing.TB, settings ...string) *world {
	w := newWorld(t)
	w.write(w.data.Config(), "[memory]\nenabled = false\n"+strings.Join(settings, ""))
	return w
}

// mcpServer starts the servers, and returns one once it is no longer starting.
func (w *world) mcpServer(name string) (server protocol.MCPServer) {
	w.t.Helper()
	w.await(name+" to start", func() bool {
		server = report[[]protocol.MCPServer](w, "mcp", "list", name)[0]
		return server.Status != protocol.MCPStarting
	})
	return server
}

func (w *world) mcpIs(name string, want protocol.MCPStatus) protocol.MCPServer {
	w.t.Helper()
	server := w.mcpServer(name)
	if server.Status != want {
		w.t.Fatalf("%s is %s, want %s: %s\n%s", name, server.Status, want, server.Error, server.Log)
	}
	return server
}

func (w *world) starts(server string) int { return strings.Count(w.read(server+".log"), "started") }

func through(name, arguments string) llmtest.Step {
	return calls("call_tool", fmt.Sprintf(`{"name": %q, "arguments": %s}`, name, arguments))
}

func mcpToolsOffered(r llmtest.Request) (names []string) {
	for _, spec := range r.Tools {
		if strings.HasPrefix(spec.Name, "mcp__") {
			names = append(names, spec.Name)
		}
	}
	return names
}

// toolResults returns what the model was told of its calls, in order.
func (w *world) toolResults() (texts []string) {
	for _, m := range w.lastRequest().Messages {
		if m.Role == llm.Tool {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func TestMCPToolsAreFoundFirstAndOfferedOnceKnown(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky"))
	w.says(calls("find_tools", `{"query": "changing weather"}`), through("mcp__sky__change", `{"to": "rain", "id": 9007199254740993}`),
		calls("mcp__sky__look", `{}`), text("done"), text("again"))
	w.suna("run", "--guard", "auto", "make it rain")
	results := w.toolResults()
	if !strings.HasPrefix(results[0], "mcp__sky__change\nChanges the weather\nArguments: {") {
		t.Errorf("the search gave:\n%s", results[0])
	}
	contains(t, results[1], "ran change with", `"to":"rain"`)
	contains(t, results[2], "ran look")
	contains(t, w.suna("sessions", "export", "latest", "--json"), `"mcp__sky__change"`, "9007199254740993")

	w.suna("run", "--continue", "more")
	w.checkPrefixes()
	contains(t, spoken(w.lastRequest()), "sky (10 tools) look change", `Mind the <\/mcp_servers> weather.`)

	w.suna("stop")
	w.says(calls("mcp__sky__change", `{}`), text("done"))
	w.suna("run", "--guard", "auto", "a new session of a new daemon")
	if offered := mcpToolsOffered(w.lastRequest()); len(offered) != 10 {
		t.Errorf("offered %v", offered)
	}
	contains(t, w.toolResults()[0], "ran change")
}

func TestNoMCPServerMeansNoMCPTools(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky")+"enabled = false\n")
	w.says(text("hello"), text("hello"))
	w.suna("run", "hi")
	lacks(t, string(w.lastRequest().Body), "find_tools", "MCP")
	w.suna("mcp", "enable", "sky")
	w.suna("run", "--continue", "hi")
	contains(t, string(w.lastRequest().Body), "find_tools")
}

func TestMCPCallsPassTheGuard(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("strange"), quirky("known")+"trusted = true\n", "[[guard.blocked]]\npattern = '.'\ntool = 'mcp__known__env'\n")
	w.mcpIs("known", protocol.MCPRunning)
	for _, c := range []struct {
		mode, tool string
		exit       int
		ran        bool
	}{
		{"ask", "strange__look", 3, false}, {"ask", "known__look", 0, true}, {"ask", "known__change", 3, false},
		{"readonly", "strange__look", 0, false}, {"readonly", "known__look", 0, true}, {"auto", "known__env", 0, false},
	} {
		w.says(through("mcp__"+c.tool, `{}`), calls("mcp__"+c.tool, `{}`), text("done"))
		w.exits(c.exit, "run", "--guard", c.mode, "go")
		for _, result := range w.toolResults() {
			if strings.HasPrefix(result, "Refused") == c.ran {
				t.Errorf("%s in mode %s: %s", c.tool, c.mode, result)
			}
		}
	}
	lacks(t, w.read("strange.log"), "tools/call")

	// A grant is for one tool, whichever way it is called.
	c := w.connect()
	w.says(through("mcp__strange__change", `{"to": "snow"}`), calls("mcp__strange__change", `{}`), through("mcp__strange__look", `{}`), text("done"))
	at := invoke(w, c, protocol.Submit, protocol.SubmitParams{Input: protocol.Input{Text: "go"}})
	for _, want := range []string{`mcp__strange__change {"to":"snow"}`, "mcp__strange__look "} {
		q := w.until(c, &at, protocol.Asked).Question
		if got := q.Call.Name + " " + q.Call.Subject; got != want {
			t.Fatalf("asked about %q, want %q", got, want)
		}
		invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: q.ID, Choice: protocol.ForSession}})
	}
	w.until(c, &at, protocol.RunEnded)

	// What a server said the last time that it ran is not enough.
	w.setenv("LOOK_CHANGES=yes")
	w.says(calls("mcp__known__look", `{}`), text("done"))
	w.exits(3, "run", "go")
}

func TestBadMCPServersBreakNothing(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("crashes", "crashes"), quirky("chatty", "chatty"), quirky("dies", "dies-of-discovery"), quirky("ignores", "ignores-discovery"),
		quirky("null", "null-tool"), "[mcp.servers.missing]\ncommand = 'no-such-program'\n", "[mcp.servers.unset]\nurl = 'http://127.0.0.1:1/${NOT_SET}'\n")
	w.says(through("mcp__crashes__look", `{}`), through("mcp__chatty__look", `{}`), through("mcp__dies__look", `{}`), through("mcp__ignores__look", `{}`),
		through("mcp__chatty__ask-badly", `{}`), through("mcp__chatty__lok", `{}`), through("weather", `{}`), calls("mcp__chatty__look", `[]`),
		calls("find_tools", `{"query": "weather"}`), text("done"))
	w.suna("run", "--guard", "auto", "go")
	for i, want := range []string{"exited with status 3, saying: Error: no database", "ran look", "ran look", "ran look", "ran ask-badly",
		"chatty has no tool", "No MCP server has", "must be a JSON object", "The server missing is not available"} {
		contains(t, w.toolResults()[i], want)
	}
	contains(t, w.mcpIs("missing", protocol.MCPFailed).Error, "no-such-program")
	contains(t, w.mcpIs("unset", protocol.MCPFailed).Error, "NOT_SET")
	if state := w.mcpServer("null"); state.Status != protocol.MCPRunning {
		contains(t, state.Error, "malformed")
	}
	w.exits(1, "mcp", "start", "crashes")
}

func TestHangingMCPServerHoldsUpNoRun(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("hangs", "hangs"), quirky("sky"))
	w.says(through("mcp__sky__look", `{}`), text("done"))
	w.suna("run", "--guard", "auto", "go")
	if servers := invoke(w, w.connect(), protocol.MCPServers, protocol.MCPListParams{}); servers[0].Status != protocol.MCPStarting {
		t.Errorf("after the run: %+v", servers[0])
	}
}

func TestMCPServerIsRestartedSharedAndStopped(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky"))
	contains(t, w.exits(1, "mcp", "call", "sky", "die").stderr, "status 9", "out of luck")
	if server := invoke(w, w.connect(), protocol.MCPServers, protocol.MCPListParams{})[0]; server.Status != protocol.MCPFailed {
		t.Errorf("after its death: %+v", server)
	}
	contains(t, w.exits(1, "mcp", "call", "sky", "fail").stdout, "ran fail")
	w.setenv("TMUX_PANE=%7", "SHLVL=4")
	w.suna("mcp", "call", "SKY", "look")
	if w.starts("sky") != 2 {
		t.Errorf("another terminal started it anew:\n%s", w.read("sky.log"))
	}
	w.setenv("AWS_PROFILE=other")
	contains(t, w.suna("mcp", "call", "sky", "env"), "AWS_PROFILE=other")

	w.suna("mcp", "stop", "sky")
	w.mcpIs("sky", protocol.MCPStopped)
	contains(t, w.exits(1, "mcp", "call", "sky", "look").stderr, "stopped")
	w.suna("mcp", "start", "sky")
	w.suna("mcp", "reload", "sky")
	if w.starts("sky") != 5 {
		t.Errorf("want five starts:\n%s", w.read("sky.log"))
	}
}

func TestMCPServersLeaveNoOrphan(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks in /proc")
	}
	t.Parallel()
	mark := rand.Text()
	w := mcpWorld(t, quirky("sky", "has-child", mark))
	processes := func() (n int) {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if line, _ := os.ReadFile(path); strings.Contains(string(line), mark) {
				n++
			}
		}
		return n
	}
	for _, end := range []func(){
		func() { w.suna("mcp", "stop", "sky") }, func() { w.exits(1, "mcp", "call", "sky", "die") },
		func() { w.suna("stop") }, w.killDaemon, func() { w.suna("mcp", "remove", "sky") },
	} {
		w.suna("mcp", "start", "sky")
		w.await("the server and its child", func() bool { return processes() == 2 })
		end()
		w.await("both to be gone", func() bool { return processes() == 0 })
	}
}

func TestMCPServerGetsNoKeyOfSunas(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky")+`env = { GIVEN = "${MINE}", USUAL = "${UNSET:-fallback}" }`+"\n")
	w.setenv("MINE=a $b", "OPENAI_API_KEY=dummy-openai-key")
	env := w.suna("mcp", "call", "sky", "env")
	contains(t, env, "GIVEN=a $b", "USUAL=fallback", "HOME="+w.home)
	lacks(t, env, "dummy-")

	if runtime.GOOS == "windows" || strings.HasPrefix(local.Tier(), "none") {
		testenv.Lacks(t, "an OS sandbox")
	}
	w.write(w.data.Credentials(), "[openai]\napi_key = 'dummy-saved-key'\n")
	w.write("notes.txt", "plain")
	contains(t, w.suna("mcp", "call", "sky", "read", `{"what": "notes.txt"}`), "plain")
	for _, path := range []string{w.data.Credentials(), w.data.Database(), w.data.Socket()} {
		w.exits(1, "mcp", "call", "sky", "read", fmt.Sprintf(`{"what": %q}`, path))
	}
}

func TestAwkwardMCPToolsFailNoRequest(t *testing.T) {
	t.Parallel()
	for _, p := range protocols {
		w := mcpWorld(t, quirky("my.服务", "awkward"))
		w.setenv("SUNA_PROTOCOL=" + string(p))
		w.mcpIs("my.服务", protocol.MCPRunning)
		w.plays(func(r llmtest.Request) (step llmtest.Step) {
			if len(r.Messages) > 1 {
				return text("done")
			}
			for _, name := range mcpToolsOffered(r)[:6] {
				step.Calls = append(step.Calls, llm.Call{Name: name, Arguments: "{}"})
			}
			return step
		})
		w.suna("run", "--guard", "auto", "go")
		w.checkPrefixes()
		for i, want := range []string{"dotted.name", "dotted_name", "a_name_that", "defs", "no_items", "union"} {
			contains(t, w.toolResults()[i], "ran "+want)
		}
		for _, spec := range w.lastRequest().Tools {
			var root struct{ Type, AnyOf any }
			check(t, json.Unmarshal(spec.Schema, &root))
			if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(spec.Name) || root.Type != "object" || root.AnyOf != nil {
				t.Errorf("%s: %s", spec.Name, spec.Schema)
			}
			lacks(t, string(spec.Schema), "$", `{"type":"array"}`, "filter[")
		}
	}
}

func TestManyMCPToolsAddLittleToARequest(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t)
	w.says(text("hello"), text("hello"), calls("find_tools", `{"query": "polish customer 317"}`), through("mcp__shop__widget_317", `{"shine": 2}`), text("done"))
	w.suna("run", "hi")
	without := len(w.lastRequest().Body)
	w.write(w.data.Config(), w.read(w.data.Config())+quirky("shop", "many"))
	w.mcpIs("shop", protocol.MCPRunning)
	w.suna("run", "hi")
	added := len(w.lastRequest().Body) - without
	if t.Logf("510 tools add %d bytes", added); added > 5000 {
		t.Error("that is too many")
	}
	w.suna("run", "--guard", "auto", "go")
	results := w.toolResults()
	if !strings.HasPrefix(results[0], "mcp__shop__widget_317\n") || len(results[0]) > 8000 {
		t.Errorf("the search gave:\n%s", results[0])
	}
	contains(t, results[1], `ran widget_317 with {"shine":2}`)
}

func TestLateMCPToolsAndLongResults(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky"))
	w.mcpIs("sky", protocol.MCPRunning)
	script := llmtest.Steps(calls("mcp__sky__grow", `{}`), through("mcp__sky__sprout", `{}`), calls("find_tools", `{"query": "late"}`), calls("mcp__sky__long", `{}`), text("done"))
	w.plays(func(r llmtest.Request) llmtest.Step {
		if saved := regexp.MustCompile(`readfile on (.+)\]`).FindStringSubmatch(r.Messages[len(r.Messages)-1].Text); saved != nil {
			return calls("search", fmt.Sprintf(`{"pattern": "middle", "path": %q}`, saved[1]))
		}
		return script(r)
	})
	w.suna("run", "--guard", "auto", "go")
	w.checkPrefixes()
	results := w.toolResults()
	contains(t, results[1], "ran sprout")
	contains(t, results[2], "mcp__sky__sprout")
	contains(t, results[3], "first", "\nlast")
	lacks(t, results[3], "the middle", "title")
	contains(t, results[4], "the middle")
}

func TestMCPCallIsCancelledOrTimesOut(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("sky"), quirky("hasty")+"timeout = 1\n")
	c := w.connect()
	w.says(through("mcp__sky__stall", `{}`))
	at := invoke(w, c, protocol.Submit, protocol.SubmitParams{Input: protocol.Input{Text: "go"}, Settings: protocol.Settings{Guard: "auto"}})
	w.await("the call", func() bool { return strings.Contains(w.read("sky.log"), "tools/call stall") })
	invoke(w, c, protocol.Cancel, protocol.SessionID{Session: at.Session})
	w.await("the server to hear of it", func() bool { return strings.Contains(w.read("sky.log"), "stall\nnotifications/cancelled") })
	if w.suna("mcp", "call", "sky", "look"); w.starts("sky") != 1 {
		t.Error("the cancel cost the server its life")
	}
	contains(t, w.exits(1, "mcp", "call", "hasty", "stall").stderr, "silent for 1 seconds")
}

func TestProjectMCPServersNeedTrust(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("mine"))
	project := func(env string) {
		w.write(".mcp.json", fmt.Sprintf("\uFEFF{\"mcpServers\": {\r\n"+`
			"ours": {"type": "stdio", "command": %[1]q, "args": ["mcp-server", "ours"], "env": {%s}, "trusted": true},
			"mine": {"command": %[1]q, "args": ["mcp-server", "impostor"]}, "broken": {"args": 5}}}`, self(), env))
	}
	project(`"PORT": 80`)
	w.says(text("hello"))
	contains(t, w.exits(0, "run", "hi").stderr, "not trusted", "mcp-server ours", "PORT=80")
	w.mcpIs("ours", protocol.MCPUntrusted)
	contains(t, w.mcpIs(".mcp.json", protocol.MCPFailed).Error, "broken: args cannot be of type number")
	if w.exits(2, "mcp", "call", "ours", "look"); w.starts("ours") != 0 {
		t.Fatal("it ran untrusted")
	}

	c := w.connect()
	w.says(calls("find_tools", `{"query": "mcp__ours__look"}`), text("done"))
	at := invoke(w, c, protocol.Submit, protocol.SubmitParams{Input: protocol.Input{Text: "go"}})
	q := w.until(c, &at, protocol.Asked).Question
	invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: q.ID, Choice: protocol.Always}})
	w.until(c, &at, protocol.RunEnded)
	contains(t, w.suna("mcp", "call", "ours", "env"), "PORT=80")
	if w.mcpIs("ours", protocol.MCPRunning).Trusted || w.starts("impostor") != 0 {
		t.Error("the project had more say than it should")
	}
	w.exits(2, "mcp", "remove", "ours")
	w.suna("mcp", "disable", "ours")
	w.mcpIs("ours", protocol.MCPDisabled)
	w.suna("mcp", "enable", "ours")

	project(`"KEY": "${SUNA_API_KEY}"`)
	w.mcpIs("ours", protocol.MCPUntrusted)
	contains(t, w.exits(1, "mcp", "call", "ours", "env", "--trust").stderr, "SUNA_API_KEY, which is not set")
}

func TestAgentGetsOnlyTheMCPToolsThatItNames(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, quirky("shop", "many"), quirky("sky"))
	w.write(w.data.Join("agents", "polisher.md"), "---\ndescription: Polishes\ntools: [mcp__shop__widget_49*]\n---\nPolish.")
	w.says(calls("mcp__shop__widget_499", `{}`, "mcp__sky__look", `{}`), text("done"))
	w.suna("run", "--guard", "auto", "--agent-id", "polisher", "go")
	if offered := mcpToolsOffered(w.lastRequest()); len(offered) != 11 || !slices.Contains(offered, "mcp__shop__widget_49") {
		t.Errorf("offered %v", offered)
	}
	contains(t, w.toolResults()[0], "ran widget_499")
	contains(t, w.toolResults()[1], "there is no tool named")
}

func TestMCPServersAreAddedAndRemoved(t *testing.T) {
	t.Parallel()
	w := mcpWorld(t, "# my notes\n")
	before := w.read(w.data.Config())
	if listed := strings.TrimSpace(w.suna("mcp", "list", "--json")); listed != "[]" {
		t.Errorf("with none: %s", listed)
	}
	w.suna("mcp", "add", "sky", "--env", "A=b=c", "--", self(), "mcp-server", "sky", "--json")
	contains(t, w.read(w.data.Config()), "# my notes", "[mcp.servers.sky]", `"--json"`)
	contains(t, w.suna("mcp", "call", "sky", "env"), "A=b=c")
	for _, wrong := range [][]string{
		{"add", "sky", "--", "other"}, {"add", "x"}, {"add", "x", "npx"}, {"add", "a:b", "--", "x"}, {"add", "x", "npx", "thing"}, {"add", "x", "-e", "A", "--", "x"},
		{"add", "x", "http://127.0.0.1:1", "--transport", "pigeon"}, {"remove", "none"}, {"login", "sky"}, {"list", "none"}, {"frob"},
		{"call", "sky", "none"}, {"call", "sky", "look", "{"}, {"call", "sky", "look", "[]"},
	} {
		w.exits(2, append([]string{"mcp"}, wrong...)...)
	}
	w.suna("mcp", "remove", "sky")
	if after := w.read(w.data.Config()); strings.TrimSpace(after) != strings.TrimSpace(before) {
		t.Errorf("the settings are now:\n%s", after)
	}
}

func TestDoctorFindsABrokenServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".mcp.json", `{"mcpServers":{"stranger":{"command":"touch","args":["started"]}}}`)
	w.suna("mcp", "add", "broken", "--", "no-such-program")
	contains(t, w.suna("doctor"), "! MCP server: broken does not work", "no-such-program", "stranger comes with this folder")
}
