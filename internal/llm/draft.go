package llm

import (
	"encoding/json"
	"strings"
)

// A Draft is a reply being received. A Decoder fills it in.
type Draft struct {
	Text, Reasoning strings.Builder
	Calls           []*DraftCall
	Replay          json.RawMessage
	Stop            Stop
	Usage           Usage

	emit func(Delta)
}

// A DraftCall is a call being received. Its ID is the server's, and may be empty.
type DraftCall struct {
	ID, Name  string
	Arguments strings.Builder

	announced bool
}

// Say adds to the text and passes the news on.
func (d *Draft) Say(text string) {
	if text != "" {
		d.Text.WriteString(text)
		d.emit(Delta{Text: text})
	}
}

// Think adds to the reasoning and passes the news on.
func (d *Draft) Think(text string) {
	if text != "" {
		d.Reasoning.WriteString(text)
		d.emit(Delta{Reasoning: text})
	}
}

// StartCall adds a call.
func (d *Draft) StartCall(id, name string) *DraftCall {
	call := &DraftCall{ID: id, Name: name}
	d.Calls = append(d.Calls, call)
	d.emit(Delta{Calling: true})
	return call
}

// Announce passes on the news of a call, unless its arguments may have been cut off.
func (d *Draft) Announce(c *DraftCall) {
	if !c.announced && isObject(c.Arguments.String()) {
		c.announced = true
		d.emit(Delta{Call: &Call{c.ID, c.Name, c.Arguments.String()}})
	}
}

func (d *Draft) begun() bool { return d.Text.Len()+d.Reasoning.Len()+len(d.Calls) > 0 }

func (d *Draft) size() int {
	const eachCall = 1 << 10 // so that empty ones count too
	size := d.Text.Len() + d.Reasoning.Len()
	for _, c := range d.Calls {
		size += eachCall + c.Arguments.Len()
	}
	return size
}

func (d *Draft) reply(origin Origin) Reply {
	m := Message{Role: Assistant, Origin: origin, Text: d.Text.String(), Reasoning: d.Reasoning.String(), Replay: d.Replay}
	for _, c := range d.Calls {
		m.Calls = append(m.Calls, Call{c.ID, c.Name, c.Arguments.String()})
	}
	return Reply{Message: m, Stop: d.Stop, Usage: d.Usage}
}
