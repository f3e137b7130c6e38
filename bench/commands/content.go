package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/store"
)

// A size says how much a world has.
type size struct {
	sessions, skills, memories int
	messages                   int // of the one long session
	each                       int // of triggers, agents, providers and MCP servers
}

var usual = size{sessions: 1000, skills: 100, memories: 50, messages: 5000, each: 20}

func (n size) times(f int) size {
	return size{n.sessions * f, n.skills * f, n.memories * f, n.messages * f, n.each * f}
}

func (n size) String() string {
	return fmt.Sprintf("%d sessions, of which LONG has %d messages; %d skills; %d memories; %d each of triggers, agents, providers and MCP servers",
		n.sessions, n.messages, n.skills, n.memories, n.each)
}

// rareWord is in one session only.
const rareWord = "zymurgy"

// words makes up a text in which a few words are common and most are rare.
func words(random *rand.Rand, n int) string {
	var b strings.Builder
	for range n {
		fmt.Fprintf(&b, "w%x ", random.IntN(1<<random.IntN(18)))
	}
	return b.String()
}

func (w *world) writeFiles(n size) (err error) {
	random := rand.New(rand.NewPCG(1, 2))
	write := func(path, text string) string {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	skill := func(dir, name string) string {
		text := fmt.Sprintf("---\nname: %s\ndescription: Use when %s\n---\n%s\n", name, words(random, 25), words(random, 600))
		return filepath.Dir(write(filepath.Join(dir, name, "SKILL.md"), text))
	}
	agent := func(dir, name string) string {
		return write(filepath.Join(dir, name+".md"), fmt.Sprintf("---\ndescription: %s\n---\n%s\n", words(random, 10), words(random, 200)))
	}
	for i := range n.skills {
		skill(w.folder.Join("skills"), fmt.Sprint("skill", i))
	}
	var settings, keys strings.Builder
	settings.WriteString("active_model = \"lab0/model\"\n")
	for i := range n.each {
		agent(w.folder.Join("agents"), fmt.Sprint("agent", i))
		fmt.Fprintf(&settings, "\n[[models]]\nprovider = \"lab%d\"\nmodel = \"model\"\nbase_url = \"%s/v1\"\ncontext_window = 200000\n", i, w.server.URL)
		fmt.Fprintf(&settings, "\n[mcp.servers.server%d]\nurl = \"%s/mcp/%[1]d\"\n", i, w.server.URL)
		fmt.Fprintf(&keys, "[lab%d]\napi_key = \"dummy-key-%010[1]d\"\n", i)
	}
	write(w.folder.Config(), settings.String())
	write(w.folder.Credentials(), keys.String())
	w.variables["SKILL"], w.variables["AGENT"] = skill(w.root, "extra"), agent(w.root, "extra")
	return err
}

// storeSessions writes the history straight into the database, since running it would take minutes.
func (w *world) storeSessions(n size) error {
	db, err := store.OpenSQLite(w.folder.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	random := rand.New(rand.NewPCG(3, 4))
	for i := range n.sessions {
		state := protocol.State{ID: fmt.Sprintf("%012x", random.Uint64()>>16), Origin: protocol.Origin{Launched: w.project}}
		entries := []protocol.Event{{Type: protocol.SettingsChanged,
			Settings: &protocol.Settings{Dir: w.project, Model: "lab0/model", Guard: "ask", Sandbox: "local", Agent: "default", Mode: "simple"}}}
		turns := 3
		if i == 0 {
			turns, w.variables["LONG"] = n.messages/2, state.ID
		}
		for range turns {
			input, reply := &protocol.Input{Text: words(random, 12)}, &protocol.Reply{Cost: new(0.01)}
			reply.Role, reply.Text, reply.Usage = llm.Assistant, answer+" "+words(random, 60), llm.Usage{Input: 3000, Output: 100}
			if i == 1 {
				input.Text = rareWord + " " + input.Text
			}
			entries = append(entries, protocol.Event{Type: protocol.RunStarted, Input: input},
				protocol.Event{Type: protocol.UserMessage, Input: input, Ref: int64(len(entries) + 1)},
				protocol.Event{Type: protocol.ModelReplied, Reply: reply},
				protocol.Event{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}})
		}
		for j := range entries {
			entries[j].Seq, entries[j].Time = int64(j+1), time.Now().Add(time.Duration(i-n.sessions)*time.Minute)
			state.Apply(entries[j])
		}
		if err := db.For(store.Local).Append(state, entries); err != nil {
			return err
		}
	}
	return db.For(store.Local).Sync()
}

func (w *world) addThroughDaemon(n size) (err error) {
	ctx, random := context.Background(), rand.New(rand.NewPCG(5, 6))
	for i := 1; i < n.memories && err == nil; i++ { // the last is a step's
		_, err = protocol.Remember.Call(ctx, w.daemon, protocol.MemoryParams{Text: words(random, 15)})
	}
	for i := 0; i < n.each && err == nil; i++ {
		_, err = protocol.AddTrigger.Call(ctx, w.daemon, protocol.TriggerSpec{Cron: "@yearly", Prompt: words(random, 10)})
	}
	return err
}
