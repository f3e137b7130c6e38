package protocol

import "suna/internal/guard"

// GuardCheck tells what the Guard would say to a command in a new session. It runs
// nothing and calls no model, so what smart review would decide comes back as ask.
var GuardCheck = Method[GuardCheckParams, guard.Verdict]{"guard.check"}

// GuardCheckParams are the parameters of GuardCheck.
type GuardCheckParams struct {
	Command  string   `json:"command"`
	Settings Settings `json:"settings,omitzero"` // changes to the defaults
}
