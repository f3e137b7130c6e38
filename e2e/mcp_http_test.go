package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/protocol"
)

// modernServer speaks the newest protocol, which has no sessions.
func modernServer() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "modern", Version: "1"}, nil)
	says := func(text string) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
	}
	anything := json.RawMessage(`{"type": "object"}`)
	server.AddTool(&sdk.Tool{Name: "whoami", InputSchema: anything}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return says(fmt.Sprintf("on %s you are %s", r.Extra.Header.Get("Mcp-Protocol-Version"), r.Extra.Header.Get("Authorization")))
	})
	server.AddTool(&sdk.Tool{Name: "age", InputSchema: anything}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := r.Params.InputResponses["age"].(*sdk.ElicitResult); ok {
			return says(fmt.Sprint(answer.Action, answer.Content))
		}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"age": &sdk.ElicitParams{Message: "How old?",
			RequestedSchema: json.RawMessage(`{"type": "object", "properties": {"years": {"type": "integer", "minimum": 0}}, "required": ["years"]}`)}}}, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}

func listen(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func TestMCPNewestProtocolAndHeaders(t *testing.T) {
	t.Parallel()
	elsewhere := listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %v", r.Header) }))
	mux := http.NewServeMux()
	mux.Handle("/mcp/", modernServer())
	mux.Handle("/moved", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	mux.Handle("/away", http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><body>Sign in</body></html>") })
	base := listen(t, mux)
	w := mcpWorld(t)
	w.setenv("DOCS_TOKEN=dummy-docs-token")
	for _, name := range []string{"moved", "away", "page", "none"} {
		w.suna("mcp", "add", name, base+"/"+name, "--header", "Authorization: Bearer ${DOCS_TOKEN}")
	}
	contains(t, w.mcpIs("away", protocol.MCPFailed).Error, elsewhere)
	contains(t, w.mcpIs("page", protocol.MCPFailed).Error, "web page")
	contains(t, w.mcpIs("none", protocol.MCPFailed).Error, "Not Found")
	contains(t, w.suna("mcp", "call", "moved", "whoami"), "on 2026-07-28 you are Bearer [redacted]")

	ask := w.command("mcp", "call", "moved", "age")
	ask.Stdin = strings.NewReader("old\n-1\n1.5\nNaN\n30\n")
	output, err := ask.CombinedOutput()
	check(t, err)
	contains(t, string(output), "How old?", "must be a number", "minimum", "acceptmap[years:30]")
	contains(t, w.suna("mcp", "call", "moved", "age"), "decline")
}

// An authority guards a server with OAuth. Each refresh token is good once, and
// a second use of one ends the login, as with real ones.
type authority struct {
	*http.ServeMux
	url string

	mu        sync.Mutex
	issued    int // the number of the one valid pair of tokens
	expired   bool
	refreshes int
	stored    func() string
}

func (a *authority) set(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func newAuthority(t *testing.T) *authority {
	a := &authority{ServeMux: http.NewServeMux()}
	a.url = listen(t, a)
	serve := func(path string, status int, text string) {
		a.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(text, "BASE", "http://"+r.Host))
		})
	}
	serve("/about", 200, `{"resource": "BASE/MCP", "authorization_servers": ["BASE"]}`)
	serve("/.well-known/oauth-authorization-server", 200, `{"issuer": "BASE", "authorization_endpoint": "BASE/authorize", "token_endpoint": "BASE/token",
		"registration_endpoint": "BASE/register", "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`)
	serve("/register", 201, `{"client_id": "suna", "token_endpoint_auth_method": "none"}`)
	a.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=good&state="+r.FormValue("state"), http.StatusFound)
	})
	a.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if a.issued++; r.FormValue("resource") != "http://"+r.Host+"/MCP" || r.FormValue("code") != "good" && r.FormValue("refresh_token") != fmt.Sprint("dummy-refresh-", a.issued-1) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
			return
		}
		if a.expired = false; r.FormValue("grant_type") == "refresh_token" {
			a.refreshes++
		}
		fmt.Fprintf(w, `{"access_token": "dummy-access-%d", "refresh_token": "dummy-refresh-%[1]d", "token_type": "Bearer", "expires_in": 3600}`, a.issued)
	})
	server := modernServer()
	a.HandleFunc("/MCP", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == "" {
			http.Error(w, "older protocols are not spoken here", http.StatusBadRequest)
			return
		}
		a.mu.Lock()
		valid := !a.expired && r.Header.Get("Authorization") == fmt.Sprint("Bearer dummy-access-", a.issued)
		if valid && !strings.Contains(a.stored(), fmt.Sprint("dummy-refresh-", a.issued)) {
			t.Error("a token was used before it was saved")
		}
		a.mu.Unlock()
		if !valid {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+r.Host+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	return a
}

func TestMCPLoginAndRefresh(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	w := mcpWorld(t, "[mcp.servers.a]\nurl = '"+a.url+"/MCP'\n[mcp.servers.b]\nurl = '"+a.url+"/MCP'\n")
	a.set(func() { a.stored = func() string { return w.read(w.data.Credentials()) } })
	w.write(w.data.Credentials(), "# my keys\n[openai]\napi_key = 'dummy-saved-key'\n")
	w.setenv("BROWSER=" + self() + " browser")
	contains(t, w.mcpIs("a", protocol.MCPNeedsLogin).Error, "suna mcp login a")
	contains(t, w.suna("mcp", "login", "a"), "running")
	contains(t, w.read(w.data.Credentials()), "# my keys", "dummy-saved-key", "dummy-access-1")
	if info, err := os.Stat(w.data.Credentials()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the credentials: %v, %v", info.Mode(), err)
	}

	// Many calls of a new daemon meet the expiry at once, under two names.
	w.suna("stop")
	w.mcpIs("b", protocol.MCPRunning)
	a.set(func() { a.expired = true })
	var waits []func() outcome
	for i := range 6 {
		_, wait := w.start("mcp", "call", "ab"[i%2:i%2+1], "whoami")
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		out := wait()
		contains(t, out.stdout+out.stderr, "you are Bearer [redacted]")
	}
	a.set(func() {
		if a.expired = true; a.refreshes != 1 {
			t.Errorf("%d refreshes", a.refreshes)
		}
	})

	// Tokens are kept from the model, also one that is newer than the run.
	w.write("leak.txt", "dummy-refresh-2")
	w.says(calls("readfile", `{"path": "leak.txt"}`), calls("mcp__a__whoami", `{}`), text("done"))
	w.suna("run", "--guard", "auto", "go")
	contains(t, w.toolResults()[1], "you are Bearer")
	lacks(t, string(w.lastRequest().Body)+w.read(w.data.Log()), "dummy-access", "dummy-refresh")

	// A second login needs no refusal to find its way.
	w.suna("stop")
	w.suna("mcp", "login", "a")
	a.set(func() { a.issued++ })
	contains(t, w.exits(1, "mcp", "call", "a", "whoami").stderr, "suna mcp login a")
	w.mcpIs("a", protocol.MCPNeedsLogin)
	w.suna("mcp", "remove", "a")
	contains(t, w.read(w.data.Credentials()), "dummy-access")
	w.suna("mcp", "logout", "b")
	lacks(t, w.read(w.data.Credentials()), "dummy-access", "mcp")
}

func TestMCPLoginWithABrowserElsewhere(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	w := mcpWorld(t, "[mcp.servers.a]\nurl = '"+a.url+"/MCP'\n")
	a.set(func() { a.stored = func() string { return w.read(w.data.Credentials()) } })
	for _, c := range []struct{ query, want string }{
		{"code=good&state=another", "not the address"}, {"error=access_denied&state=STATE", "refused: access_denied"}, {"code=good&state=STATE", ""},
	} {
		login := w.command("mcp", "login", "a")
		input, _ := login.StdinPipe()
		output, _ := login.StderrPipe()
		check(t, login.Start())
		said := bufio.NewReader(output)
		line := ""
		for !strings.HasPrefix(line, "http") {
			var err error
			line, err = said.ReadString('\n')
			check(t, err)
		}
		page, err := url.Parse(strings.TrimSpace(line))
		check(t, err)
		fmt.Fprintf(input, " %s?%s \r\n", page.Query().Get("redirect_uri"), strings.ReplaceAll(c.query, "STATE", page.Query().Get("state")))
		rest, _ := io.ReadAll(said)
		if err := login.Wait(); (err == nil) != (c.want == "") || !strings.Contains(string(rest), c.want) {
			t.Errorf("%s: %v: %s", c.query, err, rest)
		}
	}
	w.mcpIs("a", protocol.MCPRunning)
}
