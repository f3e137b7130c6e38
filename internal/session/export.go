package session

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/plain"
	"suna/internal/protocol"
)

// Export returns the whole log as "markdown" or "json".
func (s *Session) Export(format string) (protocol.Document, error) {
	format, err := config.Choose("format", format, []string{"markdown", "json"})
	if err != nil {
		return protocol.Document{}, protocol.Usage(err)
	}
	entries, err := s.Entries()
	if err != nil {
		return protocol.Document{}, err
	}
	state := s.State()
	if format == "json" {
		text, err := json.MarshalIndent(struct {
			protocol.State
			Entries []protocol.Event `json:"entries"`
		}{state, entries}, "", "  ")
		return protocol.Document{Text: string(text) + "\n"}, err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\nSession %s, %s, %s, in %s\n", state.Title, state.ID, state.Created.Local().Format(time.DateTime), state.Settings.Model, state.Settings.Dir)
	for _, e := range entries {
		if text := markdown(e); text != "" {
			b.WriteString("\n" + strings.TrimRight(plain.Text(text), "\n") + "\n")
		}
	}
	return protocol.Document{Text: b.String()}, nil
}

func markdown(e protocol.Event) string {
	switch e.Type {
	case protocol.UserMessage:
		if e.Input.Auto {
			return quoted(e.Input.Text)
		}
		parts := []string{"## User", e.Input.Text}
		for _, attachment := range e.Input.Attachments {
			parts = append(parts, "Attached: "+attachment.Name, fenced("", attachment.Text))
		}
		return strings.Join(parts, "\n\n")
	case protocol.ModelReplied:
		if strings.TrimSpace(e.Reply.Text) != "" {
			return "## Suna\n\n" + e.Reply.Text
		}
	case protocol.ToolCalled:
		return fmt.Sprintf("### %s (%s)\n\n%s", e.Call.Name, strings.TrimSuffix(string(e.Call.Decision)+": "+e.Call.Reason, ": "), fenced("", e.Call.Subject))
	case protocol.ToolFinished:
		return "Result of " + e.Result.Name + ":\n\n" + fenced("", e.Result.Text) + fenced("diff", e.Result.Diff)
	case protocol.Asked:
		if e.Question.Call == nil {
			return quoted("Question: " + e.Question.Text)
		}
	case protocol.Answered:
		return quoted(fmt.Sprint("Answer: ", strings.TrimSpace(string(e.Answer.Choice)+" "+e.Answer.Text)))
	case protocol.Compacted:
		return quoted(fmt.Sprintf("Compacted from %d to %d tokens.\n%s", e.Compaction.From, e.Compaction.To, e.Compaction.Summary))
	case protocol.Rewound:
		return quoted(fmt.Sprintf("Rewound to before entry %d.", e.Ref))
	case protocol.GoalChanged:
		return quoted(fmt.Sprintf("Goal %s: %s\n%s", e.Goal.Status, e.Goal.Objective, e.Goal.Evidence))
	case protocol.Delegated:
		return quoted(fmt.Sprintf("Subtask on %s, in session %s.", e.Subtask.Model, e.Subtask.Session))
	case protocol.Notice:
		return quoted(e.Text)
	case protocol.RunEnded:
		if e.End.Status != protocol.Done {
			return quoted(fmt.Sprintf("Run ended: %s. %s", e.End.Status, e.End.Error))
		}
	}
	return ""
}

func quoted(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> ")
}

func fenced(language, text string) string {
	if text == "" {
		return ""
	}
	return plain.Fence(language, text) + "\n"
}
