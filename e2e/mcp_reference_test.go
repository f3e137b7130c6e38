package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/config"
	"suna/internal/protocol"
	"suna/internal/testenv"
)

func TestMCPReferenceFilesystem(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-filesystem")
	w := mcpWorld(t)
	w.suna("mcp", "add", "files", "--trusted", "--", "mcp-server-filesystem", ".")
	w.mcpIs("files", protocol.MCPRunning)
	w.write("a.txt", "héllo")
	write := calls("mcp__files__write_file", `{"path": "b.txt", "content": "written"}`)
	w.says(calls("mcp__files__read_text_file", `{"path": "a.txt"}`), write, text("done"), write, text("done"))
	w.exits(3, "run", "go")
	if contains(t, w.toolResults()[0], "héllo"); w.read("b.txt") != "" || len(mcpToolsOffered(w.lastRequest())) != 14 {
		t.Fatalf("b.txt has %q, and the tools are %v", w.read("b.txt"), mcpToolsOffered(w.lastRequest()))
	}
	w.suna("run", "--continue", "--guard", "auto", "go")
	contains(t, w.read("b.txt"), "written")
	w.checkPrefixes()
}

func TestMCPReferenceEverythingOnStdio(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-everything")
	tryEverything(mcpWorld(t, "[mcp.servers.all]\ncommand = 'mcp-server-everything'\n"))
}

func tryEverything(w *world) {
	t := w.t
	if server := w.mcpIs("all", protocol.MCPRunning); len(server.Prompts) == 0 || len(server.Resources) == 0 {
		t.Fatalf("it offers %+v", server)
	}
	const document = "demo://resource/static/document/architecture.md"
	w.says(calls("mcp__all__get-sum", `{"a": 2, "b": 40}`, "mcp__all__get-resource-links", `{}`, "mcp__all__get-structured-content", `{"location": "Chicago"}`,
		"find_tools", `{"query": "dynamic text resource"}`, "read_resource", `{"server": "all", "uri": "demo://resource/dynamic/text/7"}`), text("done"))
	out := w.exits(0, "run", "--guard", "auto", "Compare @all:"+document+", @all:demo://none and me@all:home.")
	for i, want := range []string{"42", "[resource demo://", "temperature", "demo://resource/dynamic/text/{resourceId}", "Resource 7"} {
		contains(t, w.toolResults()[i], want)
	}
	contains(t, spoken(w.lastRequest()), `<attachment name="all:`+document+`">`, "Architecture", "could not be read")
	lacks(t, spoken(w.lastRequest()), `name="all:home`)
	contains(t, out.stderr, "demo://none could not be read")

	w.says(text("noted"))
	piped := w.command("run")
	piped.Stdin = strings.NewReader("Another program wants @all:" + document)
	check(t, piped.Run())
	lacks(t, spoken(w.lastRequest()), "Architecture")

	w.says(text("sunny"))
	w.suna("run", `/all:args-prompt "New York" New York State`)
	contains(t, spoken(w.lastRequest()), "weather in New York, New York State")
	contains(t, w.exits(1, "run", "/all:args-prompt").stderr, "/all:args-prompt city [state]")
	contains(t, w.exits(1, "run", "/all:none").stderr, "simple-prompt")

	if result := report[protocol.MCPResult](w, "mcp", "call", "all", "get-tiny-image"); len(result.Files) != 1 || string(result.Files[0].Data[1:4]) != "PNG" {
		t.Errorf("want an image: %+v", result)
	}
	w.write(w.data.Config(), w.read(w.data.Config())+"[[models]]\nprovider = 'test'\nmodel = 'scripted'\nbase_url = '"+w.url+"/v1'\nstrengths = ['multimodal']\n")
	w.says(calls("mcp__all__get-tiny-image", `{}`), text("a logo"))
	w.suna("run", "--guard", "auto", "look")
	contains(t, string(w.lastRequest().Body), "data:image/png;base64,iVBOR")
	contains(t, w.exits(0, "mcp", "call", "all", "trigger-long-running-operation", `{"duration": 1, "steps": 4}`).stderr, "1/4")

	c := w.connect()
	w.says(through("mcp__all__trigger-elicitation-request", `{}`), text("done"))
	at := invoke(w, c, protocol.Submit, protocol.SubmitParams{Input: protocol.Input{Text: "go"}, Settings: protocol.Settings{Guard: "auto"}})
	for _, turn := range [][2]string{{"The MCP server all asks", "Ada"}, {"date", "Skip this one"}, {"Boolean", "perhaps"}, {"must be one of Yes, No", "yes"}, {"(4/", "Skip the rest"}} {
		q := w.until(c, &at, protocol.Asked).Question
		contains(t, q.Text, turn[0])
		invoke(w, c, protocol.Respond, protocol.AnswerParams{Session: at.Session, Answer: protocol.Answer{Question: q.ID, Text: turn[1]}})
	}
	w.until(c, &at, protocol.RunEnded)
	contains(t, w.toolResults()[0], `"name": "Ada"`, `"check": true`, `"integer": 42`)

	w.says(through("mcp__all__trigger-elicitation-request", `{}`), text("done"))
	w.suna("run", "--guard", "auto", "with nobody there")
	contains(t, w.toolResults()[0], `"cancel"`)
}

// driveConformance does what a user would with a scenario's server: add it, call
// its tool, and log in whenever Suna says to.
func driveConformance(suna, url string) error {
	var given struct {
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		PrivateKey   string `json:"private_key_pem"`
		IDClientID   string `json:"idp_client_id"`
		IDToken      string `json:"idp_id_token"`
		IDEndpoint   string `json:"idp_token_endpoint"`
	}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &given); err != nil {
		return err
	}
	oauth := config.MCPOAuth{ClientID: given.ClientID, ClientSecret: given.ClientSecret, PrivateKey: given.PrivateKey,
		IDClientID: given.IDClientID, IDToken: given.IDToken, IDEndpoint: given.IDEndpoint}
	call := []string{"test-tool"}
	switch scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO"); scenario {
	case "initialize":
		call = nil
	case "tools_call":
		call = []string{"add_numbers", `{"a": 2, "b": 3}`}
	case "elicitation-sep1034-client-defaults":
		call = []string{"test_client_elicitation_defaults"}
	case "sse-retry":
		call = []string{"test_reconnection"}
	case "auth/basic-cimd":
		oauth.ClientMetadataURL = "https://conformance-test.local/client-metadata.json"
	case "auth/client-credentials-basic", "auth/client-credentials-jwt":
		oauth.Grant = "client_credentials"
	case "auth/cross-app-access-complete-flow":
		oauth.Grant = "id_token"
	}
	home, err := os.MkdirTemp("", "suna")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := config.Set(filepath.Join(home, ".suna", "config.toml"), []string{"mcp", "servers", "it"}, config.MCPServer{URL: url, OAuth: oauth}); err != nil {
		return err
	}
	run := func(input string, args ...string) (string, error) {
		cmd := exec.Command(suna, args...)
		cmd.Dir, cmd.Env, cmd.Stdin = home, []string{"HOME=" + home, "BROWSER=" + self() + " browser"}, strings.NewReader(input)
		output, err := cmd.CombinedOutput()
		fmt.Fprintf(os.Stderr, "suna %v: %s\n", args, output)
		return string(output), err
	}
	defer run("", "stop") //nolint:errcheck // it is logged
	use := append([]string{"mcp", "call", "it"}, call...)
	if call == nil {
		use = []string{"mcp", "start", "it"}
	}
	for logins := 0; ; logins++ {
		output, err := run("Skip the rest\n", use...)
		if logins == 2 || !strings.Contains(output, "suna mcp login") {
			return err
		}
		if output, err := run("", "mcp", "login", "it"); err != nil && !strings.Contains(output, "suna mcp login") {
			return err
		}
	}
}
