package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/client"
	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

// What the scripted model is asked, and what it says.
const (
	writeTask   = "write-a-note"
	endlessTask = "never-finish"
	answer      = "All finished."
)

const toolsOfServer = 10

// A world is a user's home and project, with a model and MCP servers on a loopback port.
type world struct {
	root, project string
	folder        config.Folder
	env           config.Env
	variables     map[string]string
	server        *httptest.Server
	daemon        *client.Client
}

func newWorld(root string, n size) (w *world, err error) {
	w = &world{root: root, project: filepath.Join(root, "project"), folder: config.Folder(filepath.Join(root, "data"))}
	w.env = config.Env{"PATH=" + os.Getenv("PATH"), "SystemRoot=" + os.Getenv("SystemRoot"), "HOME=" + root, "USERPROFILE=" + root, "SUNA_HOME=" + string(w.folder)}
	routes := http.NewServeMux()
	routes.Handle("/v1/", llmtest.New(reply))
	routes.Handle("/mcp/", mcpHandler())
	w.server = httptest.NewServer(routes)
	w.variables = map[string]string{"URL": w.server.URL + "/v1", "MCP": w.server.URL + "/mcp/extra", "NEW": filepath.Join(root, "new.toml")}
	if err := errors.Join(w.folder.Create(), os.Mkdir(w.project, 0o755), w.writeFiles(n), w.storeSessions(n)); err != nil {
		return w, err
	}
	if _, err := w.do(lists("skills enable --all --yes", "is on", n.skills)); err != nil {
		return w, err
	}
	if w.daemon, err = client.Connect(context.Background(), w.folder, protocol.Caller{Dir: w.project, Env: w.env}); err != nil {
		return w, err
	}
	return w, w.addThroughDaemon(n)
}

func (w *world) close() {
	_, _ = w.do(does("stop", "")) // if it fails, there is no daemon
	w.server.CloseClientConnections()
	w.server.Close()
}

func reply(r llmtest.Request) llmtest.Step {
	switch last := r.Last(); {
	case last.Role == llm.User && strings.Contains(last.Text, endlessTask):
		return llmtest.Step{Stall: true}
	case last.Role == llm.User && strings.Contains(last.Text, writeTask):
		return llmtest.Step{Calls: []llm.Call{{Name: "writefile", Arguments: fmt.Sprintf(`{"path":"%d.txt","content":"note\n"}`, time.Now().UnixNano())}}}
	}
	return llmtest.Step{Text: answer}
}

func mcpHandler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "echo", Version: "1"}, nil)
	for i := range toolsOfServer {
		mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprint("echo", i), Description: "Echoes a word."},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "echoed"}}}, nil, nil
			})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// do runs a step, and returns how long it took.
func (w *world) do(s step) (time.Duration, error) {
	args := strings.Fields(s.line)
	for i, arg := range args {
		args[i] = os.Expand(arg, func(name string) string { return w.variables[name] })
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, *binary, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	before, began := w.daemonCPU(), time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(began)
	if err != nil {
		return 0, fmt.Errorf("suna %s: %w:\n%.2000s", s.line, err, output)
	}
	if *cpu {
		took = w.daemonCPU() - before + cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	if err = s.check(string(output)); err == nil && s.keep != "" {
		w.variables[s.keep] = strings.Fields(string(output))[0]
	}
	return took, err
}

func (w *world) daemonCPU() (total time.Duration) {
	if !*cpu || w.daemon == nil {
		return 0
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", w.daemon.Daemon.PID))
	for _, path := range threads {
		var ran time.Duration
		data, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(data), &ran) // a thread may have ended
		total += ran
	}
	return total
}
