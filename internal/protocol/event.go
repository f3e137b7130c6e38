package protocol

import (
	"strconv"
	"time"

	"suna/internal/config"
	"suna/internal/guard"
	"suna/internal/llm"
	"suna/internal/tool"
)

// An Event is something that happened in a session. One with a Seq is an entry
// of the session's log, which is stored in this form. One without is live: it
// shows work in progress, and a later entry supersedes it.
type Event struct {
	Type Type      `json:"type"`
	Seq  int64     `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`

	// The Type says which of these is set.
	Settings   *Settings   `json:"settings,omitempty"`
	Limits     *Limits     `json:"limits,omitempty"`
	Prefix     *Prefix     `json:"prefix,omitempty"`
	Input      *Input      `json:"input,omitempty"`
	Reply      *Reply      `json:"reply,omitempty"`
	Call       *ToolCall   `json:"call,omitempty"`
	Result     *ToolResult `json:"result,omitempty"`
	Question   *Question   `json:"question,omitempty"`
	Answer     *Answer     `json:"answer,omitempty"`
	Spend      *Spend      `json:"spend,omitempty"`
	Compaction *Compaction `json:"compaction,omitempty"`
	Goal       *Goal       `json:"goal,omitempty"`
	Subtask    *Subtask    `json:"subtask,omitempty"`
	End        *RunEnd     `json:"end,omitempty"`
	Note       *Note       `json:"note,omitempty"`
	Retry      *llm.Retry  `json:"retry,omitempty"`
	Text       string      `json:"text,omitempty"`
	CallID     string      `json:"call_id,omitempty"`
	Ref        int64       `json:"ref,omitempty"`
}

// Type is the kind of an event. Clients skip the kinds that they do not know.
type Type string

// The kinds of entry, each with the fields that it sets.
const (
	SettingsChanged Type = "settings"    // Settings
	PrefixFrozen    Type = "prefix"      // Prefix
	RunStarted      Type = "run_start"   // Input, if any, queued until its user entry; Limits if the model is to answer
	Queued          Type = "queued"      // Input, sent during a run
	Withdrawn       Type = "withdrawn"   // Ref of the queued entry
	UserMessage     Type = "user"        // Input as the model gets it; Ref of the entry that queued it
	ModelReplied    Type = "reply"       // Reply
	Retrying        Type = "retry"       // Retry; the reply in progress starts again
	ToolCalled      Type = "tool_call"   // Call, judged but not yet run
	ToolFinished    Type = "tool_result" // Result
	Asked           Type = "question"    // Question
	Answered        Type = "answer"      // Answer
	Spent           Type = "spend"       // Spend on a model, other than for a reply
	Compacted       Type = "compaction"  // Compaction
	Rewound         Type = "rewind"      // Ref of the first run_start that the model no longer sees
	GoalChanged     Type = "goal"        // Goal
	Delegated       Type = "subtask"     // Subtask, started by the call CallID
	Notice          Type = "notice"      // Text for the user, and maybe a Note for the next message
	TakenOver       Type = "takeover"    // another node carries on the run, less any open question or reply in progress
	RunEnded        Type = "run_end"     // End
)

// The kinds of live event.
const (
	TextDelta      Type = "text"        // Text to add to the reply in progress
	ReasoningDelta Type = "reasoning"   // Text to add to its reasoning
	OutputDelta    Type = "tool_output" // Text to add to the output of CallID
)

// Settings are what a session works with. In a request to change them, an empty
// field stays as it is.
type Settings struct {
	Dir   string `json:"dir,omitempty"`
	Model string `json:"model,omitempty"`
	Guard string `json:"guard,omitempty"`
	// Workspace is the hard boundary. Setting it moves Dir there; "" removes it.
	Workspace *string `json:"workspace,omitempty"`
	Sandbox   string  `json:"sandbox,omitempty"`
	Agent     string  `json:"agent,omitempty"`
	Mode      string  `json:"mode,omitempty"`
}

// Boundary returns the workspace, or "" when there is none.
func (s Settings) Boundary() string {
	if s.Workspace == nil {
		return ""
	}
	return *s.Workspace
}

// A Prefix is the start of every request until the next prefix entry.
type Prefix struct {
	System string         `json:"system"`
	Tools  []llm.ToolSpec `json:"tools"`
	// Knows has a hash of each note that is part of System, by key.
	Knows map[string]string `json:"knows,omitempty"`
}

// An Input is a message to the model.
type Input struct {
	// Text is the user's own words, unless Piped or Auto is set.
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Skills names those that the user has pinned.
	Skills []string `json:"skills,omitempty"`
	// Piped marks a task that came from another program.
	Piped bool `json:"piped,omitempty"`
	// Auto marks a message from Suna, such as a warning about a loop.
	Auto  bool   `json:"auto,omitempty"`
	Notes []Note `json:"notes,omitempty"`
}

// An Attachment is data that comes with a message, never taken for the user's words.
type Attachment struct {
	Name  string     `json:"name"`
	Text  string     `json:"text,omitempty"`
	Image *llm.Image `json:"image,omitempty"`
	File  string     `json:"file,omitempty"` // the stored name of what Text only describes
	// Data is a file's content as a client sends it. The daemon turns it into the above.
	Data []byte `json:"data,omitzero"`
}

// A Note tells the model something that may change during a session, such as
// the date. It rides on a message, and is not repeated while the same text for
// its key is in context.
type Note struct {
	Key  string `json:"key"`
	Text string `json:"text"`
	Keep bool   `json:"keep,omitempty"` // carried through compaction word for word
	// Warning is for the user, whenever Text is news to the model.
	Warning string `json:"-"`
}

// A Reply is a reply of the session's model.
type Reply struct {
	llm.Reply
	Cost   *float64 `json:"cost"`
	Window int      `json:"window,omitempty"` // the model's context window
	Millis int64    `json:"ms"`
}

// A Spend is the use of a model for a review, a summary or a subtask.
type Spend struct {
	Purpose string    `json:"purpose"`
	Model   string    `json:"model"`
	Usage   llm.Usage `json:"usage"`
	Cost    *float64  `json:"cost"`
}

// A ToolCall is a call with the Guard's verdict on it. One that declares more
// effects while it runs gets a further entry under the same ID.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	tool.Intent
	guard.Verdict
	// ByUser marks a command that the user ran, not the model.
	ByUser bool `json:"by_user,omitempty"`
}

// A ToolResult closes a call. A call that was never judged, say for its broken
// arguments, has a result but no ToolCall.
type ToolResult struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	tool.Output
	Refused    bool  `json:"refused,omitempty"`    // by the Guard or a person
	Unapproved bool  `json:"unapproved,omitempty"` // refused because nobody could approve it
	Millis     int64 `json:"ms"`
}

// A Question waits for a person. Any client may answer it, and no timer does.
type Question struct {
	ID   int64  `json:"id"` // the Seq of its entry
	Text string `json:"text"`
	// Options are suggested answers to an open question, which takes any text.
	Options []string `json:"options,omitempty"`
	// Choices make it an approval, which takes one of them. Call is then what is
	// to be approved, or else Detail describes it.
	Choices []Choice  `json:"choices,omitempty"`
	Call    *ToolCall `json:"call,omitempty"`
	Detail  string    `json:"detail,omitempty"`
}

// Pick returns the option whose number was typed, or else what was typed.
func (q Question) Pick(typed string) string {
	if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(q.Options) {
		return q.Options[n-1]
	}
	return typed
}

// A Choice answers an approval.
type Choice string

// The choices.
const (
	Once       Choice = "once"
	ForSession Choice = "session"
	Always     Choice = "always"
	Refuse     Choice = "refuse"
)

// An Answer closes a question. Refuse also dismisses an open question.
type Answer struct {
	Question int64  `json:"question"`
	Choice   Choice `json:"choice,omitempty"`
	Text     string `json:"text,omitempty"` // the answer, or the reason for a refusal
	// Grants are the rules that now hold for the session. The daemon sets them.
	Grants []config.Rule `json:"grants,omitempty"`
}

// A Compaction shortens what the model sees of the entries before Before. With a
// Message, that takes their place. Without one, only their tool output goes.
type Compaction struct {
	Before  int64  `json:"before"`
	Message string `json:"message,omitempty"`
	Summary string `json:"summary,omitempty"` // the part of Message that a model wrote
	// The size of the context, in tokens.
	From int `json:"from"`
	To   int `json:"to"`
}

// A Goal keeps runs going for as long as it is open.
type Goal struct {
	Objective string     `json:"objective"`
	Status    GoalStatus `json:"status"`
	Evidence  string     `json:"evidence,omitempty"`
}

// GoalStatus is the state of a goal.
type GoalStatus string

// The states of a goal.
const (
	GoalOpen    GoalStatus = "open"
	GoalMet     GoalStatus = "met"
	GoalBlocked GoalStatus = "blocked"
	GoalCleared GoalStatus = "cleared"
)

// A Subtask is work handed to another agent, which has a session of its own.
type Subtask struct {
	Session string `json:"session"`
	Name    string `json:"name,omitempty"`
	Model   string `json:"model"`
}

// A RunEnd closes a run.
type RunEnd struct {
	Status RunStatus `json:"status"`
	Error  string    `json:"error,omitempty"`
	Text   string    `json:"text"` // of the last reply
	Usage  llm.Usage `json:"usage"`
	Cost   *float64  `json:"cost"` // nil when a price is unknown
}

// RunStatus is the state of a session's latest run.
type RunStatus string

// The states.
const (
	Running       RunStatus = "running"
	Waiting       RunStatus = "waiting" // for an answer
	Done          RunStatus = "done"
	Failed        RunStatus = "failed"
	Cancelled     RunStatus = "cancelled"
	Limit         RunStatus = "limit"
	NeedsApproval RunStatus = "needs_approval" // done, but nobody could approve a call
	Interrupted   RunStatus = "interrupted"    // the daemon died or was stopped
)

// Live reports whether the run is still going on.
func (s RunStatus) Live() bool { return s == Running || s == Waiting }
