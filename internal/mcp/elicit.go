package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
)

var errDeclined = errors.New("declined")

// elicit puts a server's questions to the person whose request it is working on.
func (l *link) elicit(ctx context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	r, _ := ctx.Value(requestKey{}).(*request)
	if r == nil {
		// Older protocols do not say which request a question belongs to.
		l.mu.Lock()
		if len(l.requests) > 0 {
			r = l.requests[len(l.requests)-1]
		}
		l.mu.Unlock()
	}
	if r == nil || r.Ask == nil {
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	r.asking.Lock()
	defer r.silence.Reset(r.patience)
	defer r.asking.Unlock()

	f := form{Person: r.Person, intro: i18n.English("The MCP server %s asks: %s", plain.Line(l.name), plain.Short(req.Params.Message, 2000))}
	answers, err := f.fill(ctx, req.Params)
	switch {
	case errors.Is(err, errDeclined):
		return &sdk.ElicitResult{Action: "decline"}, nil
	case err != nil:
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: answers}, nil
}

// A form asks for a server's fields one at a time.
type form struct {
	Person
	intro string
}

func (f form) ask(ctx context.Context, q protocol.Question) (string, error) {
	answer, err := f.Ask(ctx, q)
	if err == nil && answer.Choice == protocol.Refuse {
		err = errDeclined
	}
	return strings.TrimSpace(answer.Text), err
}

func (f form) confirm(ctx context.Context, detail string) error {
	_, err := f.ask(ctx, protocol.Question{Text: f.intro, Detail: detail, Choices: []protocol.Choice{protocol.Once, protocol.Refuse}})
	return err
}

func (f form) fill(ctx context.Context, p *sdk.ElicitParams) (map[string]any, error) {
	if p.URL != "" {
		return nil, f.confirm(ctx, i18n.English("Open this page in your browser, then go on: %s", plain.Visible(p.URL)))
	}
	var schema jsonschema.Schema
	if encoded, _ := json.Marshal(p.RequestedSchema); p.RequestedSchema != nil {
		if err := json.Unmarshal(encoded, &schema); err != nil {
			return nil, err
		}
	}
	var fields []field
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		if property := schema.Properties[name]; property != nil {
			fields = append(fields, field{property, name, slices.Contains(schema.Required, name)})
			delete(schema.Properties, name)
		}
	}
	answers := map[string]any{}
	if len(fields) == 0 {
		return answers, f.confirm(ctx, "")
	}
	skip, skipRest := i18n.English("Skip this one"), i18n.English("Skip the rest")
	for i, field := range fields {
		label := fmt.Sprintf("\n\n(%d/%d) %s", i+1, len(fields), field.label())
		q := protocol.Question{Text: f.intro + label, Options: field.options()}
		if !field.required {
			if q.Options = append(q.Options, skip); i < len(fields)-1 {
				q.Options = append(q.Options, skipRest)
			}
		}
		for {
			text, err := f.ask(ctx, q)
			if err != nil || text == skipRest && !field.required {
				return answers, err
			} else if !field.required && (text == skip || text == "") {
				break // the SDK fills in its default
			}
			value, err := field.parse(text)
			if err == nil {
				answers[field.name] = value
				break
			}
			q.Text = i18n.English("That answer does not fit: %s", plain.Short(err.Error(), 200)) + label
		}
	}
	return answers, nil
}

// A field is one value that a server asks for.
type field struct {
	*jsonschema.Schema
	name     string
	required bool
}

func (f field) label() string {
	label := cmp.Or(f.Title, f.name)
	if f.Description != "" {
		label += ": " + f.Description
	}
	if f.Type == "array" {
		label += " [a, b, …]"
	}
	if f.Default != nil {
		label += " [" + string(f.Default) + "]"
	}
	return plain.Short(label, 500)
}

// choices returns the values that a field is limited to, and what they are called.
func (f field) choices() (values []any, titles []string) {
	s := cmp.Or(f.Items, f.Schema)
	names, _ := s.Extra["enumNames"].([]any)
	for i, value := range s.Enum {
		if values = append(values, value); i < len(names) {
			value = names[i]
		}
		titles = append(titles, plain.Line(fmt.Sprint(value)))
	}
	for _, choice := range slices.Concat(s.OneOf, s.AnyOf) {
		if choice.Const != nil {
			values, titles = append(values, *choice.Const), append(titles, plain.Line(cmp.Or(choice.Title, fmt.Sprint(*choice.Const))))
		}
	}
	if f.Type == "boolean" {
		return []any{true, false}, []string{i18n.English("Yes"), i18n.English("No")}
	}
	return values, titles
}

func (f field) options() []string {
	_, titles := f.choices()
	var usual any
	if titles == nil && json.Unmarshal(f.Default, &usual) == nil && usual != nil && usual != "" {
		titles = []string{plain.Line(fmt.Sprint(usual))}
	}
	return titles
}

// parse turns an answer into a value that the field allows.
func (f field) parse(text string) (any, error) {
	values, titles := f.choices()
	choose := func(text string) (any, error) {
		for i, value := range values {
			if strings.EqualFold(text, titles[i]) || strings.EqualFold(text, fmt.Sprint(value)) {
				return value, nil
			}
		}
		return nil, fmt.Errorf("it must be one of %s", strings.Join(titles, ", "))
	}
	var value any = text
	var err error
	switch {
	case f.Type == "array":
		chosen := []any{}
		if whole, err := choose(text); err == nil {
			chosen, text = append(chosen, whole), ""
		}
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '，' }) {
			one, err := choose(strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, one)
		}
		value = chosen
	case values != nil:
		value, err = choose(text)
	case f.Type == "number" || f.Type == "integer":
		if value, err = strconv.ParseFloat(text, 64); err != nil || strings.ContainsAny(text, "nN") {
			err = errors.New("it must be a number") // which NaN and Inf are not
		}
	}
	if err != nil {
		return nil, err
	}
	resolved, err := f.Resolve(nil)
	if err != nil {
		return value, nil // the schema is at fault, which the SDK will tell the server
	}
	if err := resolved.Validate(value); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return value, nil
}
