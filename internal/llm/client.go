package llm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// NewClient returns a client that speaks a protocol. It does not retry, except
// that it sends a rejected request again at once if it can leave out what the
// server complained of. A nil hc is http.DefaultClient.
func NewClient(m Model, hc *http.Client, wire Wire) Client {
	return &client{model: m, wire: wire, server: newServer(m, cmp.Or(hc, http.DefaultClient)), callIDs: map[string]bool{}}
}

type client struct {
	model    Model
	wire     Wire
	server   *server
	history  *history
	withheld withheld
	callIDs  map[string]bool // outlives history, so that IDs stay unique past a compaction
}

// withheld is what the server has refused to take.
type withheld struct {
	fields          []string
	replays, images map[*Message]bool
}

func (c *client) Reply(ctx context.Context, req Request, emit func(Delta)) (Reply, error) {
	if emit == nil {
		emit = func(Delta) {}
	}
	before := c.withheld
	for {
		draft := &Draft{emit: emit}
		post := c.encode(req)
		fields, err := c.fields(post)
		if err == nil {
			err = c.server.stream(ctx, post, body(fields, post.Content), draft, c.wire.Decoder(draft))
		}
		if failure, ok := errors.AsType[*Error](err); ok && !draft.begun() && (failure.Kind == Rejected || failure.Kind == Overflow) {
			c.history = nil
			// An overflow that names a field is about the output limit.
			complaint := strings.ToLower(failure.Message)
			if failure.Kind == Rejected && c.concede(complaint, req) || c.dropFields(complaint, post) {
				continue
			}
			c.withheld = before // it was not the cause
		}
		reply := draft.reply(c.model.Origin())
		switch {
		case err != nil:
			reply.Stop, reply.Replay = Interrupted, nil
		case reply.Stop != "":
		case c.spentAll(reply.Usage, fields):
			reply.Stop = CutOff
		default:
			reply.Stop = Finished
		}
		c.identify(reply.Calls)
		return reply, err
	}
}

// spentAll reports whether a reply ended exactly at the output limit or the edge of
// the window. llama.cpp's Responses calls such a reply complete, cut-off calls and all.
func (c *client) spentAll(u Usage, fields map[string]json.RawMessage) bool {
	return u.Output > 0 && c.model.Protocol == Responses &&
		(string(fields["max_output_tokens"]) == strconv.Itoa(u.Output) || u.Input+u.Output == c.model.ContextWindow)
}

// identify gives a new ID to each call that has none, or one that has been used.
func (c *client) identify(calls []Call) {
	for i, call := range calls {
		if call.ID == "" || c.callIDs[call.ID] {
			calls[i].ID = rand.Text()[:9]
		}
		c.callIDs[calls[i].ID] = true
	}
}

func (c *client) encode(req Request) Post {
	if c.history == nil || !c.history.leadsTo(req) {
		c.history = newHistory(c.model, c.wire, c.withheld, req)
	}
	for _, m := range req.Messages[len(c.history.added):] {
		for _, call := range m.Calls {
			c.callIDs[call.ID] = true
		}
	}
	c.history.catchUp(req.Messages)
	return c.history.encoder.Post(req.CacheKey, c.history.outputLimit())
}

// fields returns the members of a request's body other than the conversation.
func (c *client) fields(post Post) (map[string]json.RawMessage, error) {
	fields := map[string]json.RawMessage{}
	for _, set := range []Fields{post.Required, post.Optional} {
		for name, value := range set {
			if !slices.Contains(c.withheld.fields, name) {
				fields[name] = json.RawMessage(value)
			}
		}
	}
	if len(c.model.Extra) > 0 && string(c.model.Extra) != "null" {
		if err := json.Unmarshal(c.model.Extra, &fields); err != nil {
			return nil, fmt.Errorf("the reasoning setting of %s must be a table of request fields: %w", c.model.Ref(), err)
		}
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool {
		return slices.Contains([]string{"system", "instructions", "tools", "messages", "input"}, name)
	})
	fields["model"], fields["stream"] = AppendJSON(nil, c.model.Name), json.RawMessage("true")
	return fields, nil
}

// body returns the pieces of a request's body, without copying the conversation.
func body(fields map[string]json.RawMessage, content [][]byte) [][]byte {
	head := AppendJSON(nil, fields)
	head[len(head)-1] = ','
	return slices.Concat([][]byte{head}, content, [][]byte{[]byte("}")})
}

// concede gives up what a server complained of, and reports whether there was any.
// Without it one bad message would fail every later request of the conversation.
func (c *client) concede(complaint string, req Request) bool {
	if c.wire.Adapt(complaint) {
		return true
	}
	// Signed reasoning goes stale when what precedes it changes, or the account does.
	// All of it has to go, since a gap is invalid too; what is signed later is good.
	if mentions(complaint, "signature", "bound to a different conversation", "encrypted", "redacted_thinking", "cannot be modified", "of type 'reasoning'", "'reasoning' item") &&
		withhold(&c.withheld.replays, req, func(m *Message) bool { return m.Replay != nil }) {
		return true
	}
	return c.model.Images && mentions(complaint, "image", "multimodal", "vision", "'input text'") &&
		withhold(&c.withheld.images, req, func(m *Message) bool { return len(m.Images) > 0 })
}

// dropFields gives up the optional fields that a complaint names, if any.
func (c *client) dropFields(complaint string, post Post) (dropped bool) {
	words := strings.FieldsFunc(complaint, notInWord)
	for name := range post.Optional {
		named := slices.Contains(words, name) || slices.Contains(words, strings.ReplaceAll(name, "_", "")) // xAI's are in camel case
		if named && !slices.Contains(c.withheld.fields, name) {
			c.withheld.fields, dropped = append(c.withheld.fields, name), true
		}
	}
	return dropped
}

// withhold replaces a set with the request's messages that match, if any are new to it.
func withhold(set *map[*Message]bool, req Request, match func(*Message) bool) (grew bool) {
	matches := map[*Message]bool{}
	for _, m := range req.Messages {
		if match(m) {
			matches[m] = true
			grew = grew || !(*set)[m]
		}
	}
	if grew {
		*set = matches
	}
	return grew
}
