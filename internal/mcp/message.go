package mcp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

const maxMentions = 20

// AttachPrompt adds the prompt that a message calls for as /SERVER:NAME. What a
// server writes comes as an attachment, so that it is never taken for the user's words.
func (set Set) AttachPrompt(ctx context.Context, in *protocol.Input) error {
	text, ok := strings.CutPrefix(strings.TrimSpace(in.Text), "/")
	server, rest, named := strings.Cut(text, ":")
	s := set.Named(server)
	if !ok || !named || s == nil {
		return nil
	}
	if _, err := s.connect(ctx); err != nil {
		return s.blame(err)
	}
	prompt, rest, err := s.choosePrompt(rest)
	if err != nil {
		return err
	}
	arguments, ok := bind(prompt.Arguments, rest)
	if !ok {
		return errors.New(i18n.English("use it as: /%s", strings.TrimSpace(s.Name+":"+prompt.Name+" "+prompt.Usage())))
	}
	result, err := s.Prompt(ctx, Person{Ask: set.Ask}, prompt.Name, arguments)
	if err == nil {
		attach(in, "the prompt that the user's command stands for; do as it says", result)
	}
	return err
}

// choosePrompt finds the prompt whose name, which may have spaces, starts a text.
func (s *Server) choosePrompt(text string) (chosen protocol.MCPPrompt, rest string, err error) {
	var names []string
	for _, p := range s.lists.known().Prompts {
		n := len(p.Name)
		if names = append(names, p.Name); n > len(chosen.Name) && n <= len(text) && strings.EqualFold(text[:n], p.Name) && (n == len(text) || unicode.IsSpace(rune(text[n]))) {
			chosen, rest = p, text[n:]
		}
	}
	if chosen.Name == "" {
		err = errors.New(i18n.English("%s has no such prompt; it has: %s", s.Name, clip(strings.Join(names, ", "), 500)))
	}
	return chosen, rest, err
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:([\w.-]+)=)?(?:"([^"]*)"|'([^']*)'|(\S+))`) })

// bind gives a prompt's arguments their values: by NAME=value, or else in order,
// with the last taking all that is left.
func bind(wanted []protocol.MCPArgument, text string) (values map[string]string, complete bool) {
	values = map[string]string{}
	var unnamed []string
	last := ""
	for _, match := range word().FindAllStringSubmatch(text, -1) {
		value := match[2] + match[3] + match[4]
		if slices.ContainsFunc(wanted, func(a protocol.MCPArgument) bool { return a.Name == match[1] }) {
			values[match[1]] = value
		} else if match[1] != "" {
			unnamed = append(unnamed, match[0])
		} else {
			unnamed = append(unnamed, value)
		}
	}
	named := len(values)
	for _, a := range wanted {
		if _, given := values[a.Name]; !given && len(unnamed) > 0 {
			values[a.Name], unnamed, last = unnamed[0], unnamed[1:], a.Name
		} else if !given && a.Required {
			return values, false
		}
	}
	switch {
	case last == "" || len(unnamed) == 0:
	case named > 0:
		values[last] += " " + strings.Join(unnamed, " ")
	default:
		// It may be code, whose quotes and line breaks matter.
		values[last] = strings.TrimSpace(text[word().FindAllStringIndex(text, len(wanted))[len(wanted)-1][0]:])
	}
	return values, true
}

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w@])@(?:"([^":]+):([^"]+)"|([^\s:"]+):([^\s，。；！？]+))`)
})

// AttachResources adds the resources that a message mentions as @SERVER:URI. It
// returns what went wrong, which the model is told as well.
func (set Set) AttachResources(ctx context.Context, in *protocol.Input) (failures []error) {
	if !strings.Contains(in.Text, "@") {
		return nil
	}
	var seen []string
	for _, match := range mention().FindAllStringSubmatch(in.Text, -1) {
		s, uri := set.Named(match[1]+match[3]), match[2]+match[4]
		if s == nil {
			continue
		}
		// The end of a sentence is no part of the address.
		if !slices.ContainsFunc(s.lists.known().Resources, func(r protocol.MCPResource) bool { return r.URI == uri }) {
			uri = strings.TrimRight(uri, `.,;:!?)'`)
		}
		name := s.Name + ":" + uri
		if slices.Contains(seen, name) {
			continue
		}
		if seen = append(seen, name); len(seen) > maxMentions {
			return append(failures, errors.New(i18n.English("Only the first %d resources were attached.", maxMentions)))
		}
		result, err := s.Read(ctx, Person{Ask: set.Ask}, uri)
		if err != nil {
			result.Text = fmt.Sprintf("[It could not be read: %v]", err)
			failures = append(failures, errors.New(i18n.English("The resource %s could not be read: %s", uri, err)))
		}
		attach(in, name, result)
	}
	return failures
}

func attach(in *protocol.Input, name string, result protocol.MCPResult) {
	in.Attachments = slices.Clip(in.Attachments) // the queue shares them
	if result.Text != "" || len(result.Files) == 0 {
		in.Attachments = append(in.Attachments, protocol.Attachment{Name: name, Text: result.Text})
	}
	for _, file := range result.Files {
		in.Attachments = append(in.Attachments, protocol.Attachment{Name: name, Data: file.Data})
	}
}
