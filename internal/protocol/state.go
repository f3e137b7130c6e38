package protocol

import (
	"cmp"
	"slices"

	"suna/internal/llm"
	"suna/internal/plain"
)

// Apply brings the state up to date with the next entry. It never writes to a
// slice that the state had, so copies of a state are safe to share.
func (s *State) Apply(e Event) {
	if s.Seq == 0 {
		s.Created, s.Cost = e.Time, new(0.0)
	}
	s.Seq, s.Updated = e.Seq, e.Time
	switch e.Type {
	case SettingsChanged:
		s.Settings = *e.Settings
	case RunStarted, Queued:
		if e.Type == RunStarted {
			s.Status = Running
		}
		if e.Input != nil {
			s.Queue = append(slices.Clip(s.Queue), QueuedInput{e.Seq, *e.Input})
			s.name(e.Input.Title())
		}
	case UserMessage, Withdrawn:
		s.Queue = slices.DeleteFunc(slices.Clone(s.Queue), func(q QueuedInput) bool { return q.Seq == e.Ref })
	case ModelReplied:
		s.Usage, s.Cost = Total(s.Usage, s.Cost, e)
		s.Context.Used = cmp.Or(e.Reply.Usage.Input+e.Reply.Usage.Output, s.Context.Used)
		s.Context.Window = cmp.Or(e.Reply.Window, s.Context.Window)
	case Spent:
		s.Usage, s.Cost = Total(s.Usage, s.Cost, e)
	case ToolCalled:
		s.name("!" + e.Call.Subject)
	case ToolFinished:
		if e.Result.Plan != nil {
			s.Plan = e.Result.Plan
		}
	case Asked:
		s.Questions, s.Status = append(slices.Clip(s.Questions), *e.Question), Waiting
	case Answered:
		s.Questions = slices.DeleteFunc(slices.Clone(s.Questions), func(q Question) bool { return q.ID == e.Answer.Question })
		if len(s.Questions) == 0 {
			s.Status = Running
		}
	case TakenOver:
		s.Status, s.Questions = Running, nil
	case Compacted:
		s.Context.Used = e.Compaction.To
	case Rewound:
		s.Plan = nil
		s.Queue = slices.DeleteFunc(slices.Clone(s.Queue), func(q QueuedInput) bool { return q.Seq >= e.Ref })
	case GoalChanged:
		if s.Goal = e.Goal; e.Goal.Status == GoalCleared {
			s.Goal = nil
		}
	case RunEnded:
		s.Status, s.Questions = e.End.Status, nil
	}
}

// name titles a session after its first task, which takes no model and no time.
func (s *State) name(title string) {
	if s.Title == "" {
		s.Title = plain.Short(title, 72)
	}
}

// Title is the text that stands for an input in lists.
func (in Input) Title() string {
	if in.Text == "" && len(in.Attachments) > 0 {
		return cmp.Or(in.Attachments[0].Text, in.Attachments[0].Name)
	}
	return in.Text
}

// Spending returns what an entry spent on a model, or nil.
func (e Event) Spending() *Spend {
	if r := e.Reply; r != nil {
		return &Spend{Purpose: "reply", Model: r.Origin.Provider + "/" + r.Origin.Model, Usage: r.Usage, Cost: r.Cost}
	}
	return e.Spend
}

// Total adds what an entry spent to a usage and its cost. One unknown price
// makes the cost unknown.
func Total(usage llm.Usage, cost *float64, e Event) (llm.Usage, *float64) {
	spend := e.Spending()
	switch {
	case spend == nil:
		return usage, cost
	case cost == nil || spend.Cost == nil:
		return usage.Plus(spend.Usage), nil
	}
	return usage.Plus(spend.Usage), new(*cost + *spend.Cost)
}

// With returns the settings after the changes.
func (s Settings) With(changes Settings) Settings {
	return Settings{
		Dir:       cmp.Or(changes.Boundary(), changes.Dir, s.Dir),
		Model:     cmp.Or(changes.Model, s.Model),
		Guard:     cmp.Or(changes.Guard, s.Guard),
		Workspace: cmp.Or(changes.Workspace, s.Workspace),
		Sandbox:   cmp.Or(changes.Sandbox, s.Sandbox),
		Agent:     cmp.Or(changes.Agent, s.Agent),
		Mode:      cmp.Or(changes.Mode, s.Mode),
	}
}

// Equal reports whether two settings mean the same.
func (s Settings) Equal(t Settings) bool {
	sameBoundary := s.Boundary() == t.Boundary()
	s.Workspace, t.Workspace = nil, nil
	return sameBoundary && s == t
}

// Unrewound returns the entries that no rewind has taken out of the
// conversation. Settings and prefixes hold whatever is rewound.
func Unrewound(entries []Event) []Event {
	var kept []Event
	for _, e := range entries {
		if e.Type == Rewound {
			kept = slices.DeleteFunc(kept, func(old Event) bool {
				return old.Seq >= e.Ref && old.Type != SettingsChanged && old.Type != PrefixFrozen && old.Note == nil
			})
		}
		kept = append(kept, e)
	}
	return kept
}
