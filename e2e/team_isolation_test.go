//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"suna/internal/daemon"
	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

// prying has parameters for each method that a server offers. They name what is
// ann's wherever a method can name anything.
const prying = `
hello            {"dir":"DIR"}
daemon.status    {}
overview         {}
doctor           {}
usage            {}
guard.check      {"command":"ls"}
config.set       {"key":["guard","mode"],"value":"readonly"}
provider.list    {}
provider.default {"ref":"test/scripted"}
provider.warm    {"ref":"test/scripted"}
composer.prompts {}
trust.list       {}
session.list     {}
session.search   {"text":"ann"}
session.submit   {"session":"SESSION","text":"x"}
session.events   {"session":"SESSION","cursor":{"seq":0}}
session.log      {"session":"SESSION","limit":99}
session.answer   {"session":"SESSION","question":QUESTION,"choice":"once"}
session.withdraw {"session":"SESSION","seq":QUEUED}
session.cancel   {"session":"SESSION"}
session.configure {"session":"SESSION","settings":{"guard":"auto"}}
session.goal     {"session":"SESSION","objective":"x"}
session.context  {"session":"SESSION"}
session.turns    {"session":"SESSION"}
session.fork     {"session":"SESSION","turn":2}
session.export   {"session":"SESSION","format":"json"}
session.restore  {"session":"SESSION","from":2,"conversation":true,"keep_files":true}
session.diff     {"session":"SESSION"}
session.delete   {"session":"SESSION"}
memory.list      {}
memory.save      {"id":"MEMORY","text":"x"}
memory.forget    {"id":"MEMORY"}
trigger.list     {}
trigger.add      {"cron":"@yearly","prompt":"x"}
trigger.run      {"id":"TRIGGER"}
trigger.remove   {"id":"TRIGGER"}
agent.list       {}
agent.add        {"name":"poet.md","text":"x"}
agent.remove     {"id":"poet"}
sandbox.list     {}
sandbox.open     {}
sandbox.find     {"paths":["."]}
sandbox.describe {"paths":["file"]}
sandbox.read     {"path":"../acme/file"}
sandbox.write    {"path":"file","file":{"mode":420},"data":"eA=="}
sandbox.remove   {"name":"SANDBOX"}
skill.list       {"findings":true}
skill.check      {"skill":{"name":"rhyme"}}
skill.add        {"folder":"other","files":[{"path":"SKILL.md","data":"LS0tCmRlc2NyaXB0aW9uOiB4Ci0tLQo="}]}
skill.enable     {"skills":[{"name":"rhyme"}],"enabled":false}
skill.bind       {"settings":{"agent":"default"},"name":"rhyme","bound":false}
skill.remove     {"name":"rhyme"}
mcp.list         {}
mcp.add          {"name":"other","server":{"url":"MCP"}}
mcp.control      {"name":"docs","action":"disable"}
mcp.call         {"name":"docs","tool":"x"}
mcp.remove       {"name":"docs"}
mcp.watch        {}
mcp.answer       {"question":1}
`

// ofTheAccount starts the names of the methods about what an account's members share.
var ofTheAccount = []string{"sandbox.", "agent.", "skill."}

func TestEveryMethodKeepsAccountsAndMembersApart(t *testing.T) {
	mcp := listen(t, modernServer())
	c := newCluster(t, sharedLogin, fmt.Sprintf("mcp_urls = [%q]", mcp))
	one, two := c.node(), c.node()
	c.suna("admin", "user", "add", "bob", "--account", "acme")
	c.suna("admin", "account", "create", "rival", "--user", "ann")
	ann := c.member("acme", "ann", one)
	own := ann.reach(one)
	c.says(text("ann-only"), shell("touch ann-only"), llmtest.Step{Hang: true})
	idle := invoke(ann, own, protocol.Submit, task("ann-only", protocol.Settings{}))
	ann.until(own, &idle, protocol.RunEnded)
	live := invoke(ann, own, protocol.Submit, task("ann-only", protocol.Settings{}))
	question := ann.until(own, &live, protocol.Asked).Seq
	invoke(ann, own, protocol.Submit, protocol.SubmitParams{Session: live.Session, Input: protocol.Input{Text: "ann-only"}})
	invoke(ann, own, protocol.AddAgent, protocol.AgentFile{Name: "poet.md", Text: "---\ndescription: acme-only\n---\nx"})
	ann.suna("skills", "add", "--yes", writeSkill(ann, ann.path("rhyme"), "acme-only"))
	ann.suna("mcp", "add", "docs", mcp+"/ann-only")
	ann.write("file", "ann-only")
	ann.write("ann-only.txt", "")
	ann.suna("sandbox", "push")
	names := []string{"SANDBOX", invoke(ann, own, protocol.OpenSandbox, protocol.Settings{}).Name, "DIR", ann.dir, "MCP", mcp, "QUESTION", fmt.Sprint(question), "QUEUED", fmt.Sprint(question + 1),
		"MEMORY", invoke(ann, own, protocol.Remember, protocol.MemoryParams{Text: "ann-only"}).ID,
		"TRIGGER", invoke(ann, own, protocol.AddTrigger, protocol.TriggerSpec{Cron: "@yearly", Prompt: "ann-only"}).ID}
	holdings := func() string {
		return ann.suna("sessions", "export", live.Session) + ann.suna("sessions", "export", idle.Session) + ann.suna("sessions", "--json") + ann.suna("usage", "--json") +
			ann.suna("memory", "list") + ann.suna("trigger", "list") + ann.suna("agents") + ann.suna("skills", "--agent-id", "default") +
			ann.suna("sandbox", "list") + c.remote("file") + ann.suna("mcp", "list") + fmt.Sprint(invoke(ann, own, protocol.Preview, protocol.Settings{}).Settings)
	}
	before := holdings()

	params := map[string]string{}
	for line := range strings.Lines(strings.TrimSpace(prying)) {
		method, text, _ := strings.Cut(line, " ")
		params[method] = strings.NewReplacer(names...).Replace(text)
	}
	methods := daemon.Methods()
	for _, who := range [][2]string{{"acme", "bob"}, {"rival", "ann"}} {
		other := c.member(who[0], who[1], one)
		other.dir = ann.dir
		for _, conn := range []protocol.Conn{other.reach(one), other.reach(two)} {
			for _, method := range slices.Sorted(maps.Keys(methods)) {
				shared := who[0] == "acme" && slices.ContainsFunc(ofTheAccount, func(start string) bool { return strings.HasPrefix(method, start) })
				switch text, tried := params[method]; {
				case methods[method] != tried:
					t.Fatalf("%s: offered to tenants is %t, but tried here is %t", method, methods[method], tried)
				case !tried:
					contains(t, pry(conn, method, "{}"), "does not offer")
				case strings.Contains(text, "SESSION"):
					for _, session := range []string{live.Session, idle.Session, live.Session[:6], "latest"} {
						contains(t, pry(conn, method, strings.Replace(text, "SESSION", session, 1)), "error: there is no session")
					}
				case !shared:
					lacks(t, pry(conn, method, text), "ann-only", "acme-only", live.Session, idle.Session, "bad parameters", "a bug", string(c.data), c.url, "dummy-key", "remote@")
				}
			}
		}
	}
	if after := holdings(); after != before || len(c.model.Requests()) != 2 {
		t.Fatalf("what ann has went from\n%s\nto\n%s", before, after)
	}
	contains(t, c.member("acme", "bob", two).suna("agents"), "acme-only")
}

// pry returns a call's result or error as text.
func pry(conn protocol.Conn, method, params string) string {
	limit := patience
	if method == protocol.MCPWatch.Name {
		limit = 100 * time.Millisecond // it rightly waits for ever
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var result json.RawMessage
	if err := conn.Call(ctx, method, json.RawMessage(params), &result); err != nil {
		return "error: " + err.Error()
	}
	return string(result)
}
