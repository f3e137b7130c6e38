//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suna/internal/protocol"
)

// writeSkill makes a skill with a Python script in a folder, and returns that.
func writeSkill(w *world, folder, description string) string {
	w.write(folder+"/SKILL.md", "---\nname: "+filepath.Base(folder)+"\ndescription: "+description+"\n---\nRun scripts/who.py.")
	w.write(folder+"/scripts/who.py", "#!/usr/bin/python3\nimport os\nprint('ran as', 'user' if os.getuid() else 'root')\n")
	check(w.t, os.Chmod(folder+"/scripts/who.py", 0o755))
	return folder
}

// offers returns the system prompt that a new session of an agent gets.
func offers(w, operator *world, agent string) string {
	operator.says(text("hello"))
	w.suna("run", "--agent-id", agent, "hi")
	return operator.lastRequest().System
}

func TestSkillsArePublicOrPrivateToAnAccountOrAnAgent(t *testing.T) {
	c := newCluster(t, sharedLogin)
	writeSkill(c.world, c.data.Join("skills", "house-style"), "for-everyone")
	one, two := c.node(), c.node()
	c.suna("admin", "user", "add", "bob", "--account", "acme")
	c.suna("admin", "account", "create", "rival")
	ann, bob, rival := c.member("acme", "ann", one), c.member("acme", "bob", two), c.member("rival", "owner", two)
	ann.write("poet.md", "---\ndescription: x\n---\nSpeak in verse.")
	ann.suna("agents", "add", "poet.md")
	ann.suna("skills", "add", "--yes", writeSkill(ann, ann.path("audit"), "for-acme"))
	ann.suna("skills", "add", "--yes", "--agent-id", "poet", writeSkill(ann, ann.path("rhyme"), "for-the-poet"))
	writeSkill(ann, ann.path(".agents/skills/stray"), "on-the-host")

	contains(t, offers(bob, c.world, "poet"), "for-everyone", "for-acme", "for-the-poet", "code-review")
	lacks(t, offers(ann, c.world, "default"), "for-the-poet")
	lacks(t, offers(rival, c.world, "default")+rival.suna("skills", "--json"), "for-acme", "for-the-poet", string(c.data))
	contains(t, ann.exits(2, "skills", "bind", "rhyme", "--agent-id", "default").stderr, "private to the agent poet")
	contains(t, ann.exits(2, "skills", "remove", "house-style").stderr, "only be disabled")
	bob.suna("skills", "disable", "audit")
	lacks(t, offers(bob, c.world, "default"), "for-acme")

	c.says(calls("activate_skill", `{"skill_name":"audit"}`), shell(".skills/audit/scripts/who.py"), text("done"), text("again"))
	ann.suna("run", "--guard", "auto", "--trust", "audit it")
	contains(t, c.lastRequest().Last().Text, "ran as user")
	conn := ann.reach(one)
	at := invoke(ann, conn, protocol.Submit, protocol.SubmitParams{Session: "latest", Input: protocol.Input{Text: "/stray"}})
	ann.until(conn, &at, protocol.RunEnded)
	lacks(t, spoken(c.lastRequest()), "on-the-host")

	check(t, os.RemoveAll(c.data.Join("skills", "house-style")))
	c.await("the folder to be synced", func() bool { return !strings.Contains(rival.suna("skills"), "for-everyone") })
}

func TestBindingASkillTakesEffectAtTheNextMessage(t *testing.T) {
	c := newCluster(t)
	local := newWorld(t)
	for w, operator := range map[*world]*world{c.member("acme", "ann", c.node()): c.world, local: local} {
		w.write("poet.md", "---\nskills: []\n---\nSpeak in verse.")
		w.suna("agents", "add", "poet.md")
		w.suna("skills", "add", "--yes", writeSkill(w, w.path("rhyme"), "finds-rhymes"))
		contains(t, w.exits(2, "skills", "bind", "rhyme").stderr, "--agent-id")
		contains(t, w.exits(2, "skills", "bind", "rhyme", "--agent-id", "nobody").stderr, "no agent nobody")
		contains(t, w.exits(2, "skills", "bind", "nothing", "--agent-id", "poet").stderr, "no skill nothing")
		contains(t, w.exits(2, "skills", "check", "nothing").stderr, "no skill nothing")
		lacks(t, offers(w, operator, "poet"), "finds-rhymes")

		w.suna("skills", "bind", "Rhyme", "--agent-id", "Poet")
		operator.says(calls("activate_skill", `{"skill_name":"rhyme"}`), text("done"), text("done"))
		w.suna("run", "--continue", "now rhyme")
		contains(t, spoken(operator.lastRequest()), "finds-rhymes", "Run scripts/who.py.")
		w.suna("skills", "unbind", "rhyme", "--agent-id", "poet")
		w.suna("run", "--continue", "and now?")
		contains(t, operator.lastRequest().Last().Text, "no longer in use")

		contains(t, offers(w, operator, "default"), "finds-rhymes")
		w.suna("skills", "unbind", "rhyme", "--agent-id", "default")
		lacks(t, offers(w, operator, "default"), "finds-rhymes")
		contains(t, w.suna("skills", "--agent-id", "default"), "not bound")
	}
}
