package protocol

import (
	"time"

	"suna/internal/llm"
	"suna/internal/tool"
)

// The methods about sessions. Where one takes a session's ID, a unique prefix
// will do, and "latest" means the most recent session of the caller's directory.
var (
	Submit    = Method[SubmitParams, Submitted]{"session.submit"}
	Events    = Method[EventsParams, Batch]{"session.events"}
	Log       = Method[LogParams, Page]{"session.log"}
	Respond   = Method[AnswerParams, None]{"session.answer"}
	Withdraw  = Method[WithdrawParams, Input]{"session.withdraw"}
	Cancel    = Method[SessionID, None]{"session.cancel"}
	Configure = Method[ConfigureParams, State]{"session.configure"}
	Sessions  = Method[ListParams, []State]{"session.list"}
	Export    = Method[ExportParams, Document]{"session.export"}
	Turns     = Method[SessionID, []Turn]{"session.turns"}
	Fork      = Method[TurnParams, State]{"session.fork"}
	SetGoal   = Method[GoalParams, State]{"session.goal"}
	Breakdown = Method[SessionID, []Share]{"session.context"}
	Delete    = Method[SessionID, SessionID]{"session.delete"}
)

// SessionID names a session.
type SessionID struct {
	Session string `json:"session"`
}

// State is what a session's log adds up to.
type State struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	Seq      int64     `json:"seq"` // of the latest entry
	Status   RunStatus `json:"status"`
	Settings Settings  `json:"settings"`
	Origin

	Queue     []QueuedInput `json:"queue,omitempty"`
	Questions []Question    `json:"questions,omitempty"`
	Plan      []tool.Step   `json:"plan,omitempty"`
	Goal      *Goal         `json:"goal,omitempty"`

	Usage   llm.Usage `json:"usage"`
	Cost    *float64  `json:"cost"` // nil when a price is unknown
	Context Context   `json:"context"`
}

// Origin says where a session came from.
type Origin struct {
	Launched string `json:"launched"`         // the directory of the client that began it
	Parent   string `json:"parent,omitempty"` // the session that it is a subtask of
}

// Context says how full the model's context window is, in tokens.
type Context struct {
	Used   int `json:"used"`
	Window int `json:"window"`
}

// A QueuedInput waits for the next step, or after a cancel for the next run.
type QueuedInput struct {
	Seq int64 `json:"seq"`
	Input
}

// SubmitParams start a run, or queue the input if one is going on.
type SubmitParams struct {
	Session string `json:"session,omitempty"` // empty: a new session
	Input
	// Retry takes up the last task again, in place of an input.
	Retry bool `json:"retry,omitempty"`
	// Shell is a command of the user's own, run in place of asking the model,
	// which sees its output with the next message.
	Shell string `json:"shell,omitempty"`
	// Compact summarises the conversation, in place of asking the model.
	Compact  bool     `json:"compact,omitempty"`
	Goal     string   `json:"goal,omitempty"`    // an objective to open first
	Settings Settings `json:"settings,omitzero"` // changes to make first
	Limits
}

// Limits bound one run.
type Limits struct {
	MaxTurns int     `json:"max_turns,omitempty"`
	MaxCost  float64 `json:"max_cost,omitempty"`
	// Unattended says that nobody will answer, so a call that needs approval is refused.
	Unattended bool `json:"unattended,omitempty"`
	// Detached says that an answer may be long in coming, so only what the run needs is asked.
	Detached bool `json:"detached,omitempty"`
}

// Submitted is the result of Submit.
type Submitted struct {
	Session string `json:"session"`
	// Cursor is just before the entries that the submission made.
	Cursor   Cursor   `json:"cursor"`
	Queued   bool     `json:"queued,omitempty"`
	Warnings []string `json:"warnings,omitempty"` // about the settings file
}

// A Cursor is a client's place in a session. With only Seq set, it yields the
// later entries and then all the work in progress.
type Cursor struct {
	Seq  int64 `json:"seq"`
	Live int64 `json:"live,omitempty"`
}

// EventsParams ask for what happened after a cursor. The call waits until
// something has, so a client sets its own pace and can never miss an entry.
type EventsParams struct {
	Session string `json:"session"`
	Cursor  Cursor `json:"cursor"`
	// HoldMS lets events gather for so long first, unless the model finishes or
	// asks a question. Fewer batches cost both sides less.
	HoldMS int `json:"hold_ms,omitempty"`
}

// A Batch has entries first, then live events with neighbouring deltas merged.
type Batch struct {
	Events []Event `json:"events"`
	Cursor Cursor  `json:"cursor"`
	State  *State  `json:"state,omitempty"` // set when there are entries
}

// LogParams ask for a session's state and the last Limit entries before Before.
type LogParams struct {
	Session string `json:"session"`
	Before  int64  `json:"before,omitempty"` // 0: the end of the log
	Limit   int    `json:"limit"`
}

// A Page is a stretch of a log, oldest first. Entries are numbered from 1
// without gaps.
type Page struct {
	State   State   `json:"state"`
	Entries []Event `json:"entries"`
}

// AnswerParams answer a question.
type AnswerParams struct {
	Session string `json:"session"`
	Answer
}

// WithdrawParams take back a queued input.
type WithdrawParams struct {
	Session string `json:"session"`
	Seq     int64  `json:"seq"`
}

// ConfigureParams change a session's settings. The Guard's mode applies from
// the next call; during a run, the rest cannot be changed.
type ConfigureParams struct {
	// Session, if empty, is a new one, which no list has until its first run.
	Session  string   `json:"session"`
	Settings Settings `json:"settings"`
}

// ListParams ask for the most recent sessions.
type ListParams struct {
	Limit int  `json:"limit"`
	Here  bool `json:"here,omitempty"` // only those of the caller's directory
}

// ExportParams ask for a whole session as "markdown" or "json".
type ExportParams struct {
	Session string `json:"session"`
	Format  string `json:"format"`
}

// A Document is an exported session.
type Document struct {
	Text string `json:"text"`
}

// A Turn is a run that began with a message or command of the user's.
type Turn struct {
	Seq  int64     `json:"seq"` // of its run_start entry
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

// TurnParams name the point just before a turn, or with no Turn the log's end.
type TurnParams struct {
	Session string `json:"session"`
	Turn    int64  `json:"turn,omitempty"`
}

// GoalParams open a goal, or with no objective change the status of the present one.
type GoalParams struct {
	Session string `json:"session"`
	Goal
}

// A Share is the estimated size of one part of the context: "system", "tools",
// "summary", "user", "replies" or "results".
type Share struct {
	Part   string `json:"part"`
	Tokens int    `json:"tokens"`
}
