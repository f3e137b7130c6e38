package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"suna/internal/protocol"
)

const (
	recentEntries = 128
	liveOutput    = 64 << 10 // bytes of tool output kept for those who come late
)

// A feed is what followers of a session read. It knows nothing of them: each
// brings a cursor, so a slow or dead one holds up nothing and misses no entry.
type feed struct {
	recent  []protocol.Event // saves those who keep up a trip to the store
	live    []numbered       // the live events that no entry has superseded
	number  int64            // of the latest live event
	output  int              // bytes of tool output in live
	changed chan struct{}

	lastPressing int64         // the latest entry that a person is waiting for
	pressing     chan struct{} // closed at the next
}

type numbered struct {
	number int64
	kind   protocol.Type
	callID string
	text   string
}

func (f *feed) commit(e protocol.Event) {
	f.recent = append(f.recent[max(0, len(f.recent)-recentEntries+1):], e)
	switch e.Type {
	case protocol.ModelReplied, protocol.Retrying, protocol.RunEnded, protocol.Compacted:
		f.drop(func(numbered) bool { return true })
	case protocol.ToolFinished:
		f.drop(func(n numbered) bool { return n.callID == e.Result.ID })
	}
	if e.End != nil || e.Question != nil || e.Reply != nil && len(e.Reply.Calls) == 0 {
		if f.lastPressing = e.Seq; f.pressing != nil {
			close(f.pressing)
			f.pressing = nil
		}
	}
	f.wake()
}

// waitPressing returns a channel that is closed once there is such an entry after a number.
func (f *feed) waitPressing(after int64) <-chan struct{} {
	if f.lastPressing > after {
		now := make(chan struct{})
		close(now)
		return now
	}
	if f.pressing == nil {
		f.pressing = make(chan struct{})
	}
	return f.pressing
}

func (f *feed) show(e protocol.Event) {
	// Counting from the clock keeps a cursor good when the session is reloaded.
	f.number = max(f.number+1, time.Now().UnixMicro())
	if e.Type == protocol.OutputDelta {
		if f.output > 2*liveOutput {
			f.drop(func(n numbered) bool { return n.kind == protocol.OutputDelta && f.output > liveOutput })
		}
		f.output += len(e.Text)
	}
	f.live = append(f.live, numbered{f.number, e.Type, e.CallID, e.Text})
	f.wake()
}

func (f *feed) drop(doomed func(numbered) bool) {
	f.live = slices.DeleteFunc(f.live, func(n numbered) bool {
		drop := doomed(n)
		if drop && n.kind == protocol.OutputDelta {
			f.output -= len(n.text)
		}
		return drop
	})
}

// last returns the last n entries, if it still has them.
func (f *feed) last(n int) ([]protocol.Event, bool) {
	if n > len(f.recent) {
		return nil, false
	}
	return f.recent[len(f.recent)-n:], true
}

// appendLive adds the live events after a number, merging neighbours of one
// kind, and returns the number to go on from.
func (f *feed) appendLive(events []protocol.Event, after int64) ([]protocol.Event, int64) {
	start, _ := slices.BinarySearchFunc(f.live, after+1, func(n numbered, number int64) int { return cmp.Compare(n.number, number) })
	for rest := f.live[start:]; len(rest) > 0; {
		first := rest[0]
		var text strings.Builder
		for ; len(rest) > 0 && rest[0].kind == first.kind && rest[0].callID == first.callID; rest = rest[1:] {
			text.WriteString(rest[0].text)
		}
		events = append(events, protocol.Event{Type: first.kind, CallID: first.callID, Text: text.String()})
	}
	return events, f.number
}

// wait returns a channel that is closed at the next change.
func (f *feed) wait() <-chan struct{} {
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return f.changed
}

func (f *feed) wake() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}
