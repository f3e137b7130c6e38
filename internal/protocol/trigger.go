package protocol

import "time"

// The methods about triggers, which start runs with nobody at the keyboard.
var (
	Triggers      = Method[None, []Trigger]{"trigger.list"}
	AddTrigger    = Method[TriggerSpec, Trigger]{"trigger.add"}
	RemoveTrigger = Method[TriggerID, None]{"trigger.remove"}
	// FireTrigger starts a trigger's run now.
	FireTrigger = Method[TriggerID, SessionID]{"trigger.run"}
)

// A TriggerSpec says when to do what. It has a Cron or a Watch.
type TriggerSpec struct {
	Cron     string   `json:"cron,omitempty"`
	Watch    string   `json:"watch,omitempty"` // a glob, from the directory
	Prompt   string   `json:"prompt"`
	Settings Settings `json:"settings"`
	MaxCost  float64  `json:"max_cost,omitempty"`
}

// A Trigger is a spec with what it needs to run when its client has long gone.
type Trigger struct {
	ID string `json:"id"`
	TriggerSpec
	// Caller has only the home folder, PATH, the locale and the time zone of its environment.
	Caller Caller `json:"caller"`

	Since   time.Time `json:"since"`             // when it last fired by itself, or was added
	Next    time.Time `json:"next,omitzero"`     // when a schedule is next due
	Session string    `json:"session,omitempty"` // of its latest run
	Error   string    `json:"error,omitempty"`   // why it could not last fire
}

// TriggerID names a trigger by its ID or a unique prefix.
type TriggerID struct {
	ID string `json:"id"`
}
