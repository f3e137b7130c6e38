package mcp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// A Desk is where a call that has no session, such as a login, meets the person
// at one connection.
type Desk struct {
	once    sync.Once
	updates chan protocol.MCPUpdate
	asked   atomic.Int64
	answers sync.Map // a channel for each open question, by ID
}

func (d *Desk) queue() chan protocol.MCPUpdate {
	d.once.Do(func() { d.updates = make(chan protocol.MCPUpdate, 16) })
	return d.updates
}

func (d *Desk) ask(ctx context.Context, q protocol.Question, open string) (protocol.Answer, error) {
	q.ID = d.asked.Add(1)
	answered := make(chan protocol.Answer, 1)
	d.answers.Store(q.ID, answered)
	defer d.answers.Delete(q.ID)
	for queue := d.queue(); ; queue = nil {
		select {
		case queue <- protocol.MCPUpdate{Question: &q, Open: open}:
		case answer := <-answered:
			return answer, nil
		case <-ctx.Done():
			return protocol.Answer{}, ctx.Err()
		}
	}
}

// Person returns whoever is at the desk.
func (d *Desk) Person() Person {
	return Person{
		Ask: func(ctx context.Context, q protocol.Question) (protocol.Answer, error) { return d.ask(ctx, q, "") },
		Progress: func(line string) {
			select {
			case d.queue() <- protocol.MCPUpdate{Progress: line}:
			default: // a slow client needs no old progress
			}
		},
	}
}

// Browse has the person log in at an address, and returns what they paste.
func (d *Desk) Browse(ctx context.Context, address string) (string, error) {
	text := i18n.English("Log in on this page. If your browser is on another machine, paste the address at which it ends up.")
	answer, err := d.ask(ctx, protocol.Question{Text: text}, address)
	if err == nil && answer.Choice == protocol.Refuse {
		err = errors.New(i18n.English("the login was cancelled"))
	}
	return answer.Text, err
}

// Next waits for something to show the person.
func (d *Desk) Next(ctx context.Context) (protocol.MCPUpdate, error) {
	select {
	case update := <-d.queue():
		return update, nil
	case <-ctx.Done():
		return protocol.MCPUpdate{}, ctx.Err()
	}
}

// Answer closes a question.
func (d *Desk) Answer(answer protocol.Answer) error {
	answered, open := d.answers.LoadAndDelete(answer.Question)
	if !open {
		return protocol.Usage(errors.New(i18n.English("that question is no longer open")))
	}
	answered.(chan protocol.Answer) <- answer
	return nil
}
