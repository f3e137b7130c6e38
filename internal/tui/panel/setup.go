package panel

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Setup opens the first of the steps that add a model: provider, connection,
// model, review. Each opens over the one before, so that Esc goes back.
func (p Models) Setup() tea.Cmd {
	l := *p.Look
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Set up a model"), Stay: true,
		Intro: l.T("Choose a provider. To look around without one, leave and run suna demo."),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Presets, protocol.None{}, func(presets []protocol.Preset) tea.Cmd {
				var ready, others []dialog.Row
				compatible := protocol.Preset{Label: l.T("OpenAI Compatible"), Protocol: llm.Chat}
				for _, preset := range slices.Insert(presets, min(2, len(presets)), compatible) {
					if preset.Ready {
						ready = append(ready, p.presetRow(preset))
					} else {
						others = append(others, p.presetRow(preset))
					}
				}
				return list.Set(append(ready, others...))
			})
		},
	})
}

func (p Models) presetRow(preset protocol.Preset) dialog.Row {
	l := *p.Look
	spec := protocol.ModelSpec{Model: config.Model{Provider: preset.Provider}}
	row := dialog.Row{Label: preset.Label, Marked: preset.Ready, Pick: func() tea.Cmd { return p.listModels(preset, spec) }}
	switch {
	case preset.Ready && preset.KeyVar != "":
		row.Detail = l.T("ready: a key was found")
	case preset.Ready:
		row.Detail = l.T("ready: running on this machine")
	default:
		_, host, _ := strings.Cut(preset.BaseURL, "://")
		host, _, _ = strings.Cut(host, "/")
		row.Detail, row.Pick = cmp.Or(host, l.T("any other server")), func() tea.Cmd { return p.connect(preset, spec) }
	}
	return row
}

// fields are a model as a form holds it.
type fields struct {
	provider, model, protocol, endpoint, key, window, tags *dialog.Field

	preset protocol.Preset
	base   protocol.ModelSpec // has what the form does not show
}

func newFields(l look.Look, preset protocol.Preset, spec protocol.ModelSpec) fields {
	keyPrompt, window := l.T("if the server needs one"), ""
	switch {
	case preset.Ready && preset.KeyVar != "":
		keyPrompt = l.T("leave empty to keep the present key")
	case preset.KeyVar != "":
		keyPrompt = l.T("paste it here; it is saved in credentials.toml")
	}
	if spec.ContextWindow > 0 {
		window = strconv.Itoa(spec.ContextWindow)
	}
	f := fields{
		provider: dialog.NewField(l.T("Name"), cmp.Or(spec.Provider, "custom"), l.T("a short name for this provider")),
		model:    dialog.NewField(l.T("Model"), spec.Model.Model, ""),
		protocol: dialog.NewField(l.T("Protocol"), cmp.Or(spec.Protocol, string(preset.Protocol)), ""),
		endpoint: dialog.NewField(l.T("Endpoint"), cmp.Or(spec.BaseURL, preset.BaseURL), "https://example.com/v1"),
		key:      dialog.NewField(l.T("API key"), spec.Key, keyPrompt),
		window:   dialog.NewField(l.T("Context window"), window, l.T("automatic")),
		tags:     dialog.NewField(l.T("Capability tags"), strings.Join(spec.Strengths, ", "), l.T("such as code, cheap, multimodal")),
		preset:   preset, base: spec,
	}
	f.protocol.Choices, f.key.Secret = config.Protocols, true
	return f
}

// spec returns the model that the fields describe. What is as the preset has it
// stays unsaid, so that it goes on following the preset.
func (f fields) spec(l look.Look) (protocol.ModelSpec, error) {
	spec := f.base
	spec.Provider, spec.Model.Model, spec.Key = f.provider.Value(), f.model.Value(), f.key.Value()
	renamed := spec.Provider != f.preset.Provider
	if renamed || f.endpoint.Value() != cmp.Or(spec.BaseURL, f.preset.BaseURL) {
		spec.BaseURL = f.endpoint.Value()
	}
	if spec.BaseURL != "" || f.protocol.Value() != cmp.Or(spec.Protocol, string(f.preset.Protocol)) {
		spec.Protocol = f.protocol.Value()
	}
	spec.Strengths = strings.FieldsFunc(f.tags.Value(), func(r rune) bool { return strings.ContainsRune(", ，、", r) })
	if len(spec.Strengths) == 0 && f.base.Strengths == nil {
		spec.Strengths = nil
	}
	var err error
	spec.ContextWindow, err = strconv.Atoi(strings.NewReplacer(",", "", "_", "", "k", "000", "m", "000000").Replace(cmp.Or(strings.ToLower(f.window.Value()), "0")))
	switch {
	case err != nil || spec.ContextWindow < 0:
		return spec, errors.New(l.T("The context window is a number of tokens, such as 128000 or 128k."))
	case spec.Provider == "" || f.endpoint.Value() == "":
		return spec, errors.New(l.T("A name and an endpoint are needed."))
	}
	return spec, nil
}

// button returns a form's button that acts on the model, if the fields describe one.
func (f fields) button(l look.Look, label string, run func(protocol.ModelSpec) tea.Cmd) dialog.Option {
	return dialog.Option{Label: label, Run: func() tea.Cmd {
		spec, err := f.spec(l)
		if err != nil {
			return link.Fail(err)
		}
		return run(spec)
	}}
}

func (p Models) connect(preset protocol.Preset, spec protocol.ModelSpec) tea.Cmd {
	l := *p.Look
	f := newFields(l, preset, spec)
	form := &dialog.Form{
		Title: preset.Label, Fields: []*dialog.Field{f.provider, f.protocol, f.endpoint, f.key}, At: 2,
		Buttons: []dialog.Option{f.button(l, l.T("List the models"), func(spec protocol.ModelSpec) tea.Cmd { return p.listModels(preset, spec) })},
	}
	if preset.KeyVar != "" {
		form.At = 3
	}
	return p.Dialogs.Open(form)
}

func (p Models) listModels(preset protocol.Preset, spec protocol.ModelSpec) tea.Cmd {
	l := *p.Look
	pick := func(name string) tea.Cmd {
		spec.Model.Model = name
		return p.review(preset, spec, "")
	}
	return p.Dialogs.Open(&dialog.List{
		Title: l.T("Choose a model"), Stay: true, Other: pick, Empty: l.T("Type the model's name."),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Try(p.Link, protocol.ServerModels, spec, func(models []llm.Model, err error) tea.Cmd {
				// A server that lists no models may still have the preset's.
				if err != nil && preset.Model != "" {
					models = []llm.Model{{Name: preset.Model}}
				}
				var rows []dialog.Row
				for _, m := range models {
					row := dialog.Row{Label: m.Name, Note: window(l, m), Pick: func() tea.Cmd { return pick(m.Name) }}
					if m.Name == preset.Model {
						row.Detail = l.T("a good first choice")
						rows = slices.Insert(rows, 0, row)
					} else {
						rows = append(rows, row)
					}
				}
				if list.Set(rows); err != nil && p.Dialogs.Top() == list {
					p.Dialogs.Say(look.Failure, l.Translate(err.Error()))
				}
				return nil
			})
		},
	})
}

func (p Models) edit(m protocol.ModelInfo) tea.Cmd {
	preset := protocol.Preset{Provider: m.Provider, Protocol: m.Protocol, BaseURL: m.BaseURL, KeyVar: m.KeyFrom, Ready: true}
	return p.review(preset, protocol.ModelSpec{Model: *m.Saved}, m.Ref)
}

// review shows every field, and saves the model over the one that it replaces, if any.
func (p Models) review(preset protocol.Preset, spec protocol.ModelSpec, replaces string) tea.Cmd {
	l := *p.Look
	f := newFields(l, preset, spec)
	form := &dialog.Form{
		Title:  l.T("Check and activate"),
		Fields: []*dialog.Field{f.provider, f.model, f.protocol, f.endpoint, f.key, f.window, f.tags},
	}
	save := func(spec protocol.ModelSpec, activate bool) tea.Cmd {
		params := protocol.AddModelParams{ModelSpec: spec, Replaces: replaces, Activate: activate}
		return link.Call(p.Link, protocol.AddModel, params, func(m protocol.ModelInfo) tea.Cmd {
			if p.Dialogs.CloseAll(); m.Active {
				return p.Use(m.Ref)
			}
			return tea.Batch(p.Refresh(), p.Say(look.Success, l.T("Saved %s", m.Ref)))
		})
	}
	form.Buttons = []dialog.Option{
		f.button(l, l.T("Test the connection and activate"), func(spec protocol.ModelSpec) tea.Cmd {
			p.Say(look.Info, l.T("Testing the connection…"))
			return link.Call(p.Link, protocol.VerifyModel, spec, func(protocol.Verification) tea.Cmd {
				if p.Dialogs.Top() != form {
					return nil // the user has gone back meanwhile
				}
				return save(spec, true)
			})
		}),
		f.button(l, l.T("Save without testing"), func(spec protocol.ModelSpec) tea.Cmd { return save(spec, false) }),
	}
	if replaces == "" {
		form.At = len(form.Fields)
	}
	return p.Dialogs.Open(form)
}
