package dialog

import (
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/tui/editor"
	"suna/internal/tui/look"
)

// A Choice shows what is to be decided above numbered options. A number only
// moves to its option: nothing is decided without Enter.
type Choice struct {
	Title   string
	Content Content
	Options []Option
	Refuse  func() tea.Cmd // what Esc does besides closing; may be nil

	view    viewport
	at, top int
	field   editor.Editor
}

// An Option is one way to decide. Without Run or Reply it only closes the dialog.
type Option struct {
	Label string
	Help  string // shows beside the label while the option is selected
	Run   func() tea.Cmd
	// Reply, in place of Run, gives the option a text field, which shows Prompt while empty.
	Reply    func(text string) tea.Cmd
	Prompt   string
	Required bool // the field must not be empty
}

// Confirm asks before doing something.
func Confirm(l look.Look, title string, content Content, verb string, run func() tea.Cmd) *Choice {
	return &Choice{Title: title, Content: content, Options: []Option{{Label: verb, Run: run}, {Label: l.T("Cancel")}}}
}

// Prompt asks for one line of text, which starts as initial.
func Prompt(title, initial string, reply func(text string) tea.Cmd) *Choice {
	d := &Choice{Title: title, Options: []Option{{Reply: reply, Required: true}}}
	d.field.Set(initial)
	return d
}

// Typing reports whether the selected option takes text.
func (d *Choice) Typing() bool { return d.Options[d.at].Reply != nil }

// Overflows reports whether the content needs scrolling.
func (d *Choice) Overflows() bool { return d.view.lines != nil && d.view.lines.Len() > d.view.height }

// Numbers reports whether a key is the number of an option.
func (d *Choice) Numbers(key string) bool {
	n, err := strconv.Atoi(key)
	return err == nil && n >= 1 && n <= len(d.Options)
}

// Update implements Dialog. Typing moves to the last option, if that takes text.
func (d *Choice) Update(msg tea.Msg) (tea.Cmd, bool) {
	last := len(d.Options) - 1
	switch key := KeyOf(msg); key {
	case "esc":
		if d.Refuse != nil {
			return d.Refuse(), true
		}
		return nil, true
	case "enter":
		return d.decide()
	case "up", "ctrl+p":
		d.at = (d.at + last) % len(d.Options)
	case "down", "ctrl+n":
		d.at = (d.at + 1) % len(d.Options)
	case "pgup", "pgdown", "wheelup", "wheeldown":
		d.view.scroll(key)
	default:
		if !d.Typing() && d.Numbers(key) {
			n, _ := strconv.Atoi(key)
			d.at = n - 1
		} else if before := d.field.Text(); d.Options[last].Reply != nil {
			if d.field.Update(msg); d.field.Text() != before {
				d.at = last
			}
		}
	}
	return nil, false
}

func (d *Choice) decide() (tea.Cmd, bool) {
	switch option, text := d.Options[d.at], strings.TrimSpace(d.field.Text()); {
	case option.Required && text == "":
		return nil, false
	case option.Reply != nil:
		return option.Reply(text), true
	case option.Run != nil:
		return option.Run(), true
	}
	return nil, true
}

// View implements Dialog.
func (d *Choice) View(l look.Look, width, height int) Sheet {
	options, selected := d.drawOptions(l, width)
	var body look.Frame
	if d.Content != nil {
		d.view.layout(d.Content, l, width)
		// The options may take a third of the room from what they are about.
		room := height - min(len(options.Lines), max(height/3, 1))
		switch total := d.view.lines.Len(); {
		case total < room:
			body.Add(append(d.view.window(total), "")...)
		case total == room || room < 2:
			body.Add(d.view.window(room)...)
		default:
			body.Add(d.view.window(room - 1)...)
			body.Add(l.Accent(look.Cut(l.T("… lines %d–%d of %d; PgUp and PgDn scroll", d.view.top+1, d.view.top+room-1, total), width)))
		}
	}
	rows := height - len(body.Lines)
	d.top = look.Scroll(d.top, selected, rows, len(options.Lines))
	body.Stack(options.Rows(d.top, d.top+rows))

	keys := []string{l.Hint("Enter", l.T("confirm"))}
	if len(d.Options) > 1 {
		keys = append(keys, l.Hint("↑↓", l.T("select")))
	}
	escape := l.T("cancel")
	if d.Refuse != nil {
		escape = l.T("refuse")
	}
	return Sheet{d.Title, body, append(keys, l.Hint("Esc", escape))}
}

// drawOptions also returns the line on which the selected option starts.
func (d *Choice) drawOptions(l look.Look, width int) (frame look.Frame, selected int) {
	for i, option := range d.Options {
		head := l.Pointer(i == d.at)
		if len(d.Options) > 1 {
			head += l.Muted(fmt.Sprintf("%d. ", i+1))
		}
		paint := func(label string) string { return label }
		if i == d.at {
			selected, paint = len(frame.Lines), func(label string) string { return l.Accent(look.Bold(label)) }
		}
		if option.Reply == nil {
			lines := look.Hang(head, look.Each(look.Wrap(option.Label, width-look.Width(head)), paint))
			if label := lines[0] + "  "; i == d.at && option.Help != "" && len(lines) == 1 && look.Width(label) < width-10 {
				lines = look.Hang(label, look.Each(look.Wrap(option.Help, width-look.Width(label)), l.Muted))
			}
			frame.Add(lines...)
			continue
		}
		if option.Label != "" {
			head += paint(plain.Line(option.Label)) + "  "
		}
		field := d.field.View(width-look.Width(head), 1, l.Muted(option.Prompt)).Behind(head)
		if i != d.at {
			field.Caret = nil
		}
		frame.Stack(field)
	}
	return frame, selected
}
