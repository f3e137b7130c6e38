package protocol

import "slices"

// A Pending is a submission whose run has yet to end.
type Pending struct {
	after  int64 // the last entry before it
	queued bool  // it has yet to reach the model, in a run that began earlier
	// Entry is the run_start or queued entry that it made, once that is seen.
	Entry int64
}

// Pending returns what tells when the submission has been dealt with.
func (s Submitted) Pending() *Pending { return &Pending{after: s.Cursor.Seq, queued: s.Queued} }

// End takes the next event, and the rest of its batch. It returns the end of the
// run that took up the submission, or nil if this event is something else.
func (p *Pending) End(e Event, rest []Event) *RunEnd {
	switch {
	case e.Seq <= p.after:
	case p.Entry == 0 && (e.Type == RunStarted || e.Type == Queued):
		p.Entry = e.Seq
	case e.Ref == p.Entry && e.Ref != 0:
		p.queued = false
	case e.End == nil || slices.ContainsFunc(rest, handsOver):
	case !p.queued || e.End.Status != Done && e.End.Status != NeedsApproval:
		return e.End
	}
	return nil
}

// handsOver recognises the run that carries out a plan which was just accepted.
func handsOver(e Event) bool { return e.Type == RunStarted && e.Input != nil && e.Input.Auto }
