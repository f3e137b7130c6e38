package dialog

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/tui/editor"
	"suna/internal/tui/look"
)

// A Form is fields above buttons. It stays open until a button's work closes it.
type Form struct {
	Title   string
	Fields  []*Field
	Buttons []Option
	At      int // the field, or past them the button, that has the focus

	top int
}

// A Field is one line of a Form: text, or with Choices one of those.
type Field struct {
	editor.Editor
	Label   string
	Prompt  string // shown while the field is empty
	Choices []string
}

// NewField returns a field that holds a value.
func NewField(label, value, prompt string) *Field {
	field := &Field{Label: label, Prompt: prompt}
	field.Set(value)
	return field
}

// Value returns the field's text without stray spaces.
func (f *Field) Value() string { return strings.TrimSpace(f.Text()) }

func (f *Field) update(msg tea.Msg) {
	at, count := max(slices.Index(f.Choices, f.Text()), 0), len(f.Choices)
	switch key := KeyOf(msg); {
	case count == 0:
		f.Update(msg)
	case key == "left":
		f.Set(f.Choices[(at+count-1)%count])
	case key == "right" || key == "space":
		f.Set(f.Choices[(at+1)%count])
	}
}

// Update implements Dialog.
func (d *Form) Update(msg tea.Msg) (tea.Cmd, bool) {
	stops := len(d.Fields) + len(d.Buttons)
	switch key := KeyOf(msg); {
	case key == "esc":
		return nil, true
	case key == "enter" && d.At >= len(d.Fields)-1:
		return d.Buttons[max(d.At-len(d.Fields), 0)].Run(), false
	case key == "enter" || key == "down" || key == "tab":
		d.At = (d.At + 1) % stops
	case key == "up" || key == "shift+tab":
		d.At = (d.At + stops - 1) % stops
	case d.At < len(d.Fields):
		d.Fields[d.At].update(msg)
	}
	return nil, false
}

// View implements Dialog.
func (d *Form) View(l look.Look, width, height int) Sheet {
	column := 0
	for _, field := range d.Fields {
		column = min(max(column, look.Width(field.Label)), width/3)
	}
	var body look.Frame
	for i, field := range d.Fields {
		paint := l.Muted
		if i == d.At {
			paint = l.Accent
		}
		head := l.Pointer(i == d.At) + paint(look.Fit(field.Label, column)) + "  "
		if field.Choices != nil {
			body.Add(look.Cut(head+paint("‹ ")+field.Text()+paint(" ›"), width))
			continue
		}
		line := field.View(width-column-4, 1, l.Muted(field.Prompt)).Behind(head)
		if i != d.At {
			line.Caret = nil
		}
		body.Stack(line)
	}
	body.Add("")
	focus := d.At
	for i, button := range d.Buttons {
		label, selected := "[ "+button.Label+" ]", len(d.Fields)+i == d.At
		if selected {
			label, focus = l.Accent(look.Bold(label)), len(body.Lines)
		}
		body.Add(l.Pointer(selected) + label)
	}
	d.top = look.Scroll(d.top, focus, height, len(body.Lines))
	keys := []string{l.Hint("Enter", l.T("continue")), l.Hint("↑↓", l.T("select")), l.Hint("Esc", l.T("back"))}
	return Sheet{d.Title, body.Rows(d.top, d.top+height), keys}
}
