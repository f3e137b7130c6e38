package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/testenv/property"
	"suna/internal/tool"
	"suna/internal/tui/look"
)

func replied(reasoning, text string) protocol.Event {
	return protocol.Event{Type: protocol.ModelReplied, Reply: &protocol.Reply{Reply: llm.Reply{Message: llm.Message{Reasoning: reasoning, Text: text}}}}
}

// turns returns a log of runs that each have a message, two calls and a reply.
func turns(n int) (log []protocol.Event) {
	add := func(e protocol.Event) {
		e.Seq = int64(len(log) + 1)
		log = append(log, e)
	}
	for i := range n {
		in := &protocol.Input{Text: fmt.Sprint("task ", i)}
		add(protocol.Event{Type: protocol.RunStarted, Input: in})
		add(protocol.Event{Type: protocol.UserMessage, Input: in, Ref: int64(len(log))})
		for _, id := range []string{fmt.Sprint("a", i), fmt.Sprint("b", i)} {
			add(replied("", ""))
			add(protocol.Event{Type: protocol.ToolCalled, Call: &protocol.ToolCall{ID: id, Name: "readfile", Intent: tool.Intent{Subject: id}}})
			add(protocol.Event{Type: protocol.ToolFinished, Result: &protocol.ToolResult{ID: id, Name: "readfile", Output: tool.Output{Text: "content"}}})
		}
		add(replied("", fmt.Sprint("answer **", i, "**")))
		add(protocol.Event{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Done}})
	}
	return log
}

func loaded(entries []protocol.Event) *Transcript {
	t := New()
	for _, e := range entries {
		t.Apply(e)
	}
	return t
}

func TestStreamedEqualsWhole(t *testing.T) {
	parts := rapid.SampledFrom([]string{"word ", "中文", "**bold** ", "\n", "\n\n", "- item\n", "```go\nx := 1\n", "```\n", "| a | b |\n|---|---|\n", "# ", "> "})
	property.Check(t, func(t *rapid.T) {
		reasoning, text := rapid.SliceOf(parts).Draw(t, "reasoning"), rapid.SliceOf(parts).Draw(t, "text")
		width, l := rapid.IntRange(20, 80).Draw(t, "width"), look.Look{}
		streamed := New()
		streamed.Apply(protocol.Event{Type: protocol.TextDelta, Text: "a failed attempt"})
		streamed.Apply(protocol.Event{Type: protocol.Retrying, Retry: &llm.Retry{}})
		stream := func(kind protocol.Type, deltas []string) {
			for _, delta := range deltas {
				streamed.Apply(protocol.Event{Type: kind, Text: delta})
				streamed.Reasoning = rapid.Bool().Draw(t, "unfolded")
				streamed.View(l, width, 10)
			}
		}
		stream(protocol.ReasoningDelta, reasoning)
		stream(protocol.TextDelta, text[:rapid.IntRange(0, len(text)).Draw(t, "seen")])
		entry := replied(strings.Join(reasoning, ""), strings.Join(text, ""))
		streamed.Apply(entry)
		whole := loaded([]protocol.Event{entry})
		streamed.Reasoning, whole.Reasoning = true, true
		if got, want := streamed.View(l, width, 300), whole.View(l, width, 300); !slices.Equal(got, want) {
			t.Fatalf("streamed:\n%s\nwhole:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestPagesAddUpToTheWholeLog(t *testing.T) {
	log := turns(3)
	property.Check(t, func(t *rapid.T) {
		l, size := look.Look{Verbose: rapid.Bool().Draw(t, "verbose")}, rapid.IntRange(1, len(log)).Draw(t, "page")
		paged := loaded(log[len(log)-size:])
		for paged.View(l, 60, 100); paged.WantsOlder(); paged.View(l, 60, 100) {
			before := int(paged.Oldest() - 1)
			paged.Prepend(log[max(before-size, 0):before])
		}
		if got, want := paged.View(l, 60, 100), loaded(log).View(l, 60, 100); !slices.Equal(got, want) {
			t.Fatalf("paged:\n%s\nwhole:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}

func TestAFrameDrawsOnlyWhatShows(t *testing.T) {
	drawnItems := func(n int) (count int) {
		tr := loaded(turns(n))
		tr.View(look.Look{}, 80, 24)
		for _, it := range tr.items {
			if it.lines != nil {
				count++
			}
		}
		return count
	}
	if few, many := drawnItems(10), drawnItems(10_000); few != many {
		t.Errorf("drew %d blocks of 10 turns, but %d of 10,000", few, many)
	}
}

func TestScrollingHoldsItsPlaceAsBothEndsGrow(t *testing.T) {
	log := turns(30)
	tr := loaded(log[100:200])
	view := func() []string { return tr.View(look.Look{}, 80, 10) }
	view()
	tr.Scroll(-15)
	held := view()
	tr.Prepend(log[:100])
	for _, e := range log[200:] {
		tr.Apply(e)
	}
	if !slices.Equal(view(), held) {
		t.Errorf("moved from %q to %q", held, view())
	}
	if tr.Scroll(1000); tr.Held() || !strings.Contains(ansi.Strip(view()[9]), "answer 29") {
		t.Errorf("not at the end: %q", view())
	}
}

func TestNoTextActsOnTheTerminalOrOverflows(t *testing.T) {
	const hostile = "a\x1b]52;c;eA==\a\x1b[2J\x9b2J\u202e\r\b中文 and a long tail of words"
	tr := loaded([]protocol.Event{
		{Type: protocol.UserMessage, Input: &protocol.Input{Text: hostile, Attachments: []protocol.Attachment{{Name: hostile}}}},
		replied(hostile, hostile),
		{Type: protocol.ToolCalled, Call: &protocol.ToolCall{ID: "1", Name: hostile, Intent: tool.Intent{Subject: hostile}}},
		{Type: protocol.OutputDelta, CallID: "1", Text: hostile},
		{Type: protocol.ToolFinished, Result: &protocol.ToolResult{ID: "2", Output: tool.Output{Text: hostile, Summary: hostile, Diff: "@@ -0,0 +1 @@\n+" + hostile}}},
		{Type: protocol.Notice, Text: hostile},
		{Type: protocol.RunEnded, End: &protocol.RunEnd{Status: protocol.Failed, Error: hostile}},
	})
	tr.Details, tr.Reasoning = true, true
	for _, width := range []int{20, 80} {
		for _, line := range tr.View(look.Look{Verbose: true}, width, 100) {
			if strings.ContainsAny(line, "\a\r\b\u202e") || strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\x1b]") || look.Width(line) > width {
				t.Errorf("at width %d: %q", width, line)
			}
		}
	}
}
