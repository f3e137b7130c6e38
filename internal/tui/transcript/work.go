package transcript

import (
	"slices"

	"suna/internal/protocol"
	"suna/internal/report"
	"suna/internal/tui/look"
)

// DescribeGoal says how a goal stands.
func DescribeGoal(l look.Look, goal protocol.Goal) (look.Tone, string) {
	tone := look.Info
	switch goal.Status {
	case protocol.GoalMet:
		tone = look.Success
	case protocol.GoalBlocked:
		tone = look.Warning
	}
	return tone, report.Goal(l.Lang, goal)
}

func goalNote(goal protocol.Goal) block {
	return drawn(func(v view) []string {
		tone, text := DescribeGoal(v.Look, goal)
		return v.Note(tone, text, v.width)
	})
}

func compactionNote(c protocol.Compaction) block {
	return drawn(func(v view) []string {
		text := v.T("Compacted the context from %d to %d tokens.", c.From, c.To)
		if v.details && c.Summary != "" {
			text += "\n" + c.Summary
		}
		return v.Note(look.Info, text, v.width)
	})
}

// A Subtask is one that the transcript shows.
type Subtask struct {
	protocol.Subtask
	Brief string // empty for the reviewer of multi mode
}

// delegated puts a subtask on the row of the call that started it. A reviewer,
// which no call started, gets a note.
func (t *Transcript) delegated(callID string, subtask protocol.Subtask) {
	shown := Subtask{Subtask: subtask}
	if callID == "" {
		t.add(drawn(func(v view) []string {
			return v.Note(look.Info, v.T("%s is reviewing the work.", subtask.Model), v.width)
		}))
	} else if row := t.call(callID); row.call != nil {
		row.subtask, shown.Brief = &subtask, row.call.Subject
	}
	t.subtasks = append(t.subtasks, shown)
}

// Subtasks returns the subtasks of the loaded entries, newest first.
func (t *Transcript) Subtasks() []Subtask {
	newest := slices.Clone(t.subtasks)
	slices.Reverse(newest)
	return newest
}
