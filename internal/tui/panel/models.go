package panel

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"suna/internal/llm"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// Models has the pages on which models are set up, picked and managed.
type Models struct {
	Host
	// Use makes a model the session's and the default.
	Use func(ref string) tea.Cmd
}

// Complete returns the model that a typed name means. A name without a provider
// is one of the current provider's, unless only another provider has it.
func Complete(typed, current string, models []protocol.ModelInfo) string {
	provider, _, _ := strings.Cut(current, "/")
	find := func(match func(protocol.ModelInfo) bool) string {
		if i := slices.IndexFunc(models, match); i >= 0 {
			return models[i].Ref
		}
		return ""
	}
	known := cmp.Or(
		find(func(m protocol.ModelInfo) bool { return strings.EqualFold(m.Ref, typed) }),
		find(func(m protocol.ModelInfo) bool { return strings.EqualFold(m.Ref, provider+"/"+typed) }),
		find(func(m protocol.ModelInfo) bool { return strings.EqualFold(m.Name, typed) }))
	if known != "" || provider == "" || strings.Contains(typed, "/") {
		return cmp.Or(known, typed)
	}
	return provider + "/" + typed
}

func (p Models) modelRow(m protocol.ModelInfo, current string) dialog.Row {
	return dialog.Row{
		Label: m.Ref, Detail: strings.Join(m.Strengths, ", "), Note: window(*p.Look, m.Model), Marked: m.Ref == current,
		Pick: func() tea.Cmd { return p.Use(m.Ref) },
	}
}

func window(l look.Look, m llm.Model) string {
	if m.ContextWindow == 0 {
		return ""
	}
	return l.T("context %s", look.Count(m.ContextWindow))
}

func (p Models) addRow() dialog.Row {
	return dialog.Row{Label: p.Look.T("Add a model…"), Pick: p.Setup}
}

// Pick opens the list of the models that can be used.
func (p Models) Pick(current string) tea.Cmd {
	return p.Dialogs.Open(&dialog.List{
		Title: p.Look.T("Switch model"),
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Models, protocol.None{}, func(models []protocol.ModelInfo) tea.Cmd {
				var rows []dialog.Row
				for _, m := range models {
					rows = append(rows, p.modelRow(m, current))
				}
				list.Other = func(typed string) tea.Cmd { return p.Use(Complete(typed, current, models)) }
				list.Set(append(rows, p.addRow()))
				list.Select()
				return nil
			})
		},
	})
}

// Manage opens the list on which models are added, edited, tested and removed.
func (p Models) Manage() tea.Cmd {
	current := p.Settings().Model
	return p.Dialogs.Open(&dialog.List{
		Title: p.Look.T("Models"), Stay: true,
		Load: func(list *dialog.List) tea.Cmd {
			return link.Call(p.Link, protocol.Models, protocol.None{}, func(models []protocol.ModelInfo) tea.Cmd {
				var rows []dialog.Row
				for _, m := range models {
					row := p.modelRow(m, current)
					row.Actions, row.Pick = p.actions(m, list.Reload), func() tea.Cmd {
						p.Dialogs.Close(list)
						return p.Use(m.Ref)
					}
					rows = append(rows, row)
				}
				return list.Set(append(rows, p.addRow()))
			})
		},
	})
}

func (p Models) actions(m protocol.ModelInfo, reload link.Then) []dialog.Action {
	l := *p.Look
	actions := []dialog.Action{{Key: "ctrl+t", Label: l.T("test"), Run: func() tea.Cmd { return p.Verify(m.Ref) }}}
	if m.Saved == nil {
		return actions
	}
	remove := func() tea.Cmd {
		return link.Call(p.Link, protocol.RemoveModel, protocol.ModelRef{Ref: m.Ref}, func(protocol.None) tea.Cmd {
			return tea.Batch(reload(), p.Refresh())
		})
	}
	return append(actions,
		dialog.Action{Key: "ctrl+e", Label: l.T("edit"), Run: func() tea.Cmd { return p.edit(m) }},
		dialog.Action{Key: "ctrl+x", Label: l.T("remove"), Run: func() tea.Cmd {
			return p.Dialogs.Open(dialog.Confirm(l, l.T("Remove this model?"), dialog.Text(m.Ref), l.T("Remove"), remove))
		}})
}

// Verify sends a model a test request, and says how that went.
func (p Models) Verify(ref string) tea.Cmd {
	var spec protocol.ModelSpec
	spec.Provider, spec.Model.Model, _ = strings.Cut(ref, "/")
	p.Say(look.Info, p.Look.T("Testing the connection…"))
	return link.Call(p.Link, protocol.VerifyModel, spec, func(v protocol.Verification) tea.Cmd {
		took := look.Took(time.Duration(v.Millis) * time.Millisecond)
		return p.Say(look.Success, p.Look.T("%s answered in %s: %s", v.Model.Ref(), took, plain.Short(v.Reply, 60)))
	})
}

// Describe shows how a model is reached.
func (p Models) Describe(ref string) tea.Cmd {
	return link.Call(p.Link, protocol.Models, protocol.None{}, func(models []protocol.ModelInfo) tea.Cmd {
		provider, name, _ := strings.Cut(ref, "/")
		i := slices.IndexFunc(models, func(m protocol.ModelInfo) bool { return m.Ref == ref })
		if i < 0 {
			i = slices.IndexFunc(models, func(m protocol.ModelInfo) bool { return m.Provider == provider })
		}
		if i < 0 {
			return p.Setup()
		}
		l, m := *p.Look, models[i]
		return p.Dialogs.Open(&dialog.Pager{
			Title: l.T("Provider"),
			Content: dialog.Facts(
				look.Fact{Label: l.T("Name"), Value: m.Provider},
				look.Fact{Label: l.T("Model"), Value: name},
				look.Fact{Label: l.T("Protocol"), Value: string(m.Protocol)},
				look.Fact{Label: l.T("Endpoint"), Value: m.BaseURL},
				look.Fact{Label: l.T("API key"), Value: cmp.Or(m.KeyFrom, l.T("none yet"))}),
			Actions: []dialog.Action{{Key: "t", Label: l.T("test"), Run: func() tea.Cmd { return p.Verify(ref) }}},
		})
	})
}

// Switch is /model.
func (p Models) Switch(ref string) tea.Cmd {
	current := p.Settings().Model
	if ref == "" {
		return p.Pick(current)
	}
	return link.Call(p.Link, protocol.Models, protocol.None{}, func(models []protocol.ModelInfo) tea.Cmd {
		return p.Use(Complete(ref, current, models))
	})
}

// Provider is /provider.
func (p Models) Provider(arg string) tea.Cmd {
	switch verb, _ := CutWord(arg); verb {
	case "", "show":
		return p.Describe(p.Settings().Model)
	case "add":
		return p.Setup()
	case "verify":
		return p.Verify(p.Settings().Model)
	}
	return p.Usage("provider")
}
