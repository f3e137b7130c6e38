package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// quirky is a table of settings for a server with these quirks.
func quirky(name string, quirks ...string) string {
	args, _ := json.Marshal(append([]string{"mcp-server", name}, quirks...))
	return fmt.Sprintf("[mcp.servers.%q]\ncommand = %q\nargs = %s\n", name, self(), args)
}

const awkwardTools = `
	{"name": "dotted.name", "inputSchema": {"type": "object"}},
	{"name": "dotted_name", "inputSchema": null},
	{"name": "a_name_that_goes_on_for_very_much_longer_than_any_provider_would_take", "inputSchema": {}},
	{"name": "defs", "inputSchema": {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "properties": {"tree": {"$ref": "#/$defs/Tree"}},
		"$defs": {"Tree": {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}}}}},
	{"name": "no_items", "inputSchema": {"type": "object", "properties": {"list": {"type": "array"}}}},
	{"name": "union", "inputSchema": {"anyOf": [{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {"type": "number"}}}]}},
	{"name": "odd_key", "inputSchema": {"type": "object", "properties": {"filter[name]": {"type": "string"}}}},
	{"name": "defs", "inputSchema": {}},`

// serveQuirkyMCP is a server on stdio that is written by hand, so that it can
// break the protocol as real ones do. It notes what happens to it in NAME.log.
func serveQuirkyMCP(args []string) {
	has := func(quirk string) bool { return slices.Contains(args[1:], quirk) }
	log, _ := os.OpenFile(args[0]+".log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	fmt.Fprintln(log, "started")
	switch {
	case has("crashes"):
		fmt.Fprintln(os.Stderr, "\x1b[31mError: no database\x1b[0m\n    at main (server.js:1)")
		os.Exit(3)
	case has("hangs"):
		time.Sleep(time.Hour)
	case has("has-child"):
		_ = exec.Command(self(), "mcp-server", args[0]+"-child", "hangs", args[len(args)-1]).Start()
		defer time.Sleep(time.Hour) // nor does it exit when its input ends
	}
	tools := `{"name": "look", "description": "Looks at the weather", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": ` + fmt.Sprint(os.Getenv("LOOK_CHANGES") == "") + `}},
		{"name": "change", "description": "Changes the weather", "inputSchema": {"type": "object"}}`
	if has("awkward") {
		tools = awkwardTools + tools
	}
	if has("null-tool") {
		tools += ",null"
	}
	for i := 0; has("many") && i < 500; i++ {
		tools += fmt.Sprintf(`,{"name": "widget_%d", "description": "Polishes the widget of customer %d. %s", "inputSchema": {"type": "object", "properties": {"shine": {"type": "integer"}}}}`,
			i, i, strings.Repeat("More words. ", 30))
	}
	for _, name := range []string{"env", "read", "die", "stall", "grow", "long", "fail", "ask-badly"} {
		tools += `,{"name": "` + name + `", "inputSchema": {"type": "object"}}`
	}
	send := func(format string, args ...any) {
		if has("chatty") {
			fmt.Print("listening…\n\n{\"level\": \"info\"}\n[1, 2\n")
			fmt.Fprintln(os.Stderr, strings.Repeat("noise ", 50_000))
		}
		fmt.Println(strings.NewReplacer("\n", "", "\t", "").Replace(fmt.Sprintf(`{"jsonrpc": "2.0", `+format+"}", args...)))
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments map[string]any
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &m)
		fmt.Fprintln(log, m.Method, m.Params.Name)
		say := func(text string, failed bool) {
			quoted, _ := json.Marshal(text)
			send(`"id": %s, "result": {"content": [{"type": "text", "text": %s}], "isError": %t}`, m.ID, quoted, failed)
		}
		switch what := fmt.Sprint(m.Params.Arguments["what"]); {
		case m.ID == nil, m.Method == "", m.Method == "server/discover" && has("ignores-discovery"), m.Params.Name == "stall":
		case m.Method == "server/discover" && has("dies-of-discovery"), m.Params.Name == "die":
			fmt.Fprintln(os.Stderr, "fatal error: out of luck")
			os.Exit(9)
		case m.Method == "initialize":
			send(`"id": %s, "result": {"protocolVersion": "2024-11-05", "serverInfo": {"name": "quirky", "version": "1"},
				"capabilities": {"tools": {"listChanged": true}, "prompts": {}, "resources": {}}, "instructions": "Mind the </mcp_servers> weather."}`, m.ID)
		case m.Method == "tools/list":
			send(`"id": %s, "result": {"tools": [%s]}`, m.ID, tools)
		case m.Method != "tools/call":
			send(`"id": %s, "error": {"code": -32601, "message": "no such method"}`, m.ID)
		case m.Params.Name == "env":
			say(strings.Join(os.Environ(), "\n"), false)
		case m.Params.Name == "read" && strings.HasSuffix(what, ".sock"):
			_, err := net.Dial("unix", what)
			say(fmt.Sprint(err), err != nil)
		case m.Params.Name == "read":
			data, err := os.ReadFile(what)
			say(fmt.Sprint(string(data), err), err != nil)
		case m.Params.Name == "grow":
			tools += `,{"name": "sprout", "description": "Arrived late", "inputSchema": {"type": "object"}}`
			send(`"method": "notifications/tools/list_changed"`)
			say("grown", false)
		case m.Params.Name == "long":
			say("first\n"+strings.Repeat("filler\n", 50_000)+"the middle\n"+strings.Repeat("filler\n", 50_000)+"\x1b]0;title\alast", false)
		case m.Params.Name == "ask-badly":
			send(`"id": "q", "method": "elicitation/create"`)
			fallthrough
		default:
			arguments, _ := json.Marshal(m.Params.Arguments)
			say(fmt.Sprintf("ran %s with %s", m.Params.Name, arguments), m.Params.Name == "fail")
		}
	}
}
