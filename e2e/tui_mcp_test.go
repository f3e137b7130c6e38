//go:build unix

package e2e

import (
	"testing"

	"suna/internal/testenv"
)

func TestTUIControlsMCPServers(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	w := mcpWorld(t, quirky("sky"), quirky("broken", "crashes"), "[mcp.servers.web]\nurl = '"+a.url+"/MCP'\n")
	a.set(func() { a.stored = func() string { return w.read(w.data.Credentials()) } })
	w.setenv("BROWSER=" + self() + " browser")
	ui := w.tui().send("/mcp").sees("running, with 10 tools", "no database", "needs a login")
	ui.press("sky", ctrl('s')).sees("sky: stopped", "Ctrl+S start").press(ctrl('s')).sees("sky: running", "Ctrl+S stop")
	ui.press(enter).sees("Looks at the weather").press(esc).loses("Looks at the weather").press(esc).loses("MCP servers")
	ui.send("/mcp login web").sees("web: running, with 2 tools")

	w.says(through("mcp__web__age", `{}`), text("noted"))
	ui.send("ask me").sees("Approval needed", "web:age").answer("1").sees("How old?", "Type your answer").answer("30").sees("noted")
	contains(t, w.toolResults()[0], "years:30")
}

func TestTUICompletesMCPPromptsAndResources(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "mcp-server-everything")
	w := mcpWorld(t, "[mcp.servers.All]\ncommand = 'mcp-server-everything'\n")
	w.says(text("sunny"), text("layered"))
	ui := w.tui().send("/mcp").sees("running, with").press(esc).loses("MCP servers")
	ui.press("/all:args").sees("/all:args-prompt city [state]").send("-prompt Oslo").sees("sunny").idle()
	contains(t, spoken(w.lastRequest()), "weather in Oslo")
	ui.press("explain @archi").sees("All:demo://resource/static/document/architecture.md").press(enter, enter).sees("layered")
	contains(t, spoken(w.lastRequest()), "Architecture")
}
