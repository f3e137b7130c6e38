package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"suna/internal/llm"
	"suna/internal/llm/llmtest"
)

// A trial measures one agent once. It fails unless the agent did the work.
type trial struct {
	name  string
	run   func(*rig)
	times int // in each round, for one that is short and so noisy
}

var trials = []trial{
	{"reply", (*rig).replyTrial, 3},
	{"steps", (*rig).stepsTrial, 1},
	{"writes", (*rig).writesTrial, 1},
	{"long", (*rig).longTrial, 1},
	{"launch", (*rig).launchTrial, 3},
	{"stream", (*rig).streamTrial, 1},
}

// lastWord ends every conversation.
const (
	lastLetter = 'Ж'
	lastWord   = "finished-" + string(lastLetter)
)

func (r *rig) reply() time.Duration {
	r.script(func(int) llmtest.Step { return llmtest.Step{Text: lastWord} })
	return r.runTask()
}

func (r *rig) replyTrial() {
	// A peer has no daemon, so its second run differs from its first only by chance.
	r.record("One headless reply, cold (ms)", ms(r.reply()))
	time.Sleep(200 * time.Millisecond)
	r.record("One headless reply, warm (ms)", ms(r.reply()))
	stopAll()
	r.record("Its peak memory (MB)", peakMemory(time.Millisecond, func() { r.reply() }))
	r.record("First request (bytes)", float64(len(r.conversation()[0].Body)))
}

func (r *rig) shellCall(command string) llmtest.Step {
	arguments, _ := json.Marshal(map[string]string{r.key: command})
	return llmtest.Step{Calls: []llm.Call{{Name: r.shell, Arguments: string(arguments)}}}
}

// steps has the agent run numbered commands, and returns the gap from the end of
// each reply to the arrival of the next request, in ms.
func (r *rig) steps(count int, command string) (gaps []float64) {
	r.script(func(n int) llmtest.Step {
		if n < count {
			return r.shellCall(fmt.Sprintf(command, n))
		}
		return llmtest.Step{Text: lastWord}
	})
	r.runTask()
	all := r.conversation()
	require(len(all) == count+1, "%d requests for %d steps", len(all), count)
	for n, e := range all[1:] {
		require(bytes.Contains(e.Body, fmt.Append(nil, "step ", n)), "the output of step %d never came: %q", n, e.Last().Text)
		gaps = append(gaps, ms(e.arrived.Sub(all[n].answered)))
	}
	return gaps
}

// The two spaces show that a shell has read the command.
const reading = "echo step  %d"

func (r *rig) stepsTrial() {
	before := stopAll()
	r.record("Gap per reading step (ms)", median(r.steps(50, reading)))
	time.Sleep(300 * time.Millisecond) // for work that a daemon leaves until after the run
	r.record("CPU for 50 steps (ms)", ms(stopAll()-before))
	if r.resume != nil {
		t := r.open(r.resume...)
		r.record("Resume 50 steps, cold (ms)", ms(t.await(lastLetter, func() {}).Sub(t.launched)))
	}
}

func (r *rig) writesTrial() {
	r.record("Gap per writing step (ms)", median(r.steps(50, "echo %[1]d > made-%[1]d; echo step  %[1]d")))
	made, _ := filepath.Glob(filepath.Join(r.dir, "made-*"))
	require(len(made) == 50, "%d files were made", len(made))
	for _, file := range made {
		must(os.Remove(file))
	}
}

func (r *rig) longTrial() {
	r.record("Gap over steps 251 to 300 (ms)", median(r.steps(300, reading)[250:]))
	all := r.conversation()
	for n := 1; n < len(all) && r.name == "suna"; n++ {
		must(llmtest.Extends(all[n-1].Request, all[n].Request))
	}
}

func (r *rig) launchTrial() {
	r.record("TUI launch to key echo, cold (ms)", ms(r.open(r.tui...).firstEcho()))
}

// markdown returns about so many bytes of prose, lists, code and tables.
func markdown(size int) string {
	var b strings.Builder
	for n := 1; b.Len() < size; n++ {
		fmt.Fprintf(&b, "## Part %[1]d\n\nThe handler **validates** its input and then calls `store%[1]d`, which retries on a conflict. "+
			"A long sentence follows so that the paragraph has to be wrapped on any screen of an ordinary width, as prose usually is.\n\n"+
			"- the first point about %[1]d\n- a second point, with *emphasis*\n  - and one below it\n\n"+
			"```go\nfunc store%[1]d(ctx context.Context, key string) error {\n\tfor try := range 3 {\n\t\tif err := put(ctx, key, try); err == nil {\n"+
			"\t\t\treturn nil // stored\n\t\t}\n\t}\n\treturn errors.New(\"conflict\")\n}\n```\n\n"+
			"| Name | Count | Note |\n|---|---|---|\n| alpha | %[1]d | the usual case |\n| beta | 2 | seldom |\n\n", n)
	}
	return b.String()
}

func (r *rig) streamTrial() {
	t := r.open(r.tui...)
	t.firstEcho()
	time.Sleep(4 * time.Second)
	before := liveCPU()
	time.Sleep(5 * time.Second)
	r.record("TUI idle CPU in 5 s (ms)", ms(max(liveCPU()-before, 0)))
	r.record("TUI idle memory (MB)", memory())
	r.record("Of that, not program files (MB)", ownMemory())
	cpu, lag, echo := r.stream(t, markdown(100_000))
	r.record("Streaming 100 KB: CPU (ms)", cpu)
	r.record("Streaming: last delta to screen (ms)", lag)
	r.record("Streaming: key echo (ms)", echo)
}

// stream sends a reply in 20-byte deltas, up to 500 a second, and types meanwhile.
func (r *rig) stream(t *terminal, text string) (cpu, lag, echo float64) {
	r.script(func(int) llmtest.Step { return llmtest.Step{Text: text + "\n" + lastWord, Chunk: 20, PaceMS: 2} })
	t.send("Explain.")
	before := liveCPU()
	var echoes []float64
	for letter := 'а'; letter < 'а'+20; letter++ {
		time.Sleep(403 * time.Millisecond) // out of step with any frame rate
		pressed := time.Now()
		t.press(string(letter))
		echoes = append(echoes, ms(t.await(letter, func() {}).Sub(pressed)))
	}
	shown := t.await(lastLetter, func() {})
	time.Sleep(100 * time.Millisecond)
	// The model pauses once more after its last delta.
	return ms(liveCPU() - before), ms(shown.Sub(r.conversation()[0].answered)) + 2, median(echoes)
}
