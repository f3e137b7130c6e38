package dialog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/tui/editor"
	"suna/internal/tui/look"
)

// A List is rows to filter, pick from and act on.
type List struct {
	Title string
	Intro string // a sentence above the rows
	Empty string // what to say when there are no rows
	// Load gets the rows and gives them to Set, at once or when a call returns.
	Load func(list *List) tea.Cmd
	// Search, if set, takes the place of filtering: it gives Set the rows for a query.
	Search func(list *List, query string) tea.Cmd
	// Other, if set, offers the typed text itself as a last row.
	Other   func(text string) tea.Cmd
	Actions []Action // those that need no row
	Stay    bool     // picking a row leaves the list open
	Live    bool     // Load needs no call, and is repeated for every frame

	rows, shown []Row
	loaded      bool
	filter      editor.Editor
	at, top     int
}

// A Row is one item of a List. Its texts may come from anywhere.
type Row struct {
	Label   string
	Detail  string // beside the label
	Note    string // at the right edge
	Marked  bool   // in use or switched on
	Pick    func() tea.Cmd
	Actions []Action
}

// The most rows that a list shows at once, so that the conversation stays in view.
const listRows = 12

// Reload gets the rows again, say after an action has changed them.
func (d *List) Reload() tea.Cmd {
	if d.Search != nil && d.Query() != "" {
		return d.Search(d, d.Query())
	}
	if d.Load == nil {
		return nil // its rows were set once
	}
	return d.Load(d)
}

// Set replaces the rows. It returns no command, so that a callback can end with it.
func (d *List) Set(rows []Row) tea.Cmd {
	d.rows, d.loaded = rows, true
	d.narrow()
	return nil
}

// Select moves to the first row that is marked.
func (d *List) Select() {
	d.at = max(slices.IndexFunc(d.shown, func(row Row) bool { return row.Marked }), 0)
}

// Query returns what the user has typed.
func (d *List) Query() string { return strings.TrimSpace(d.filter.Text()) }

func (d *List) narrow() {
	query := d.Query()
	words := strings.Fields(strings.ToLower(query))
	d.shown = slices.DeleteFunc(slices.Clone(d.rows), func(row Row) bool {
		// Until a search answers, the old rows are filtered, so that none that
		// does not match can be picked.
		if d.Search != nil && d.loaded || len(words) == 0 {
			return false
		}
		text := strings.ToLower(row.Label + " " + row.Detail + " " + row.Note)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	if d.Other != nil && query != "" && !slices.ContainsFunc(d.shown, func(row Row) bool { return row.Label == query }) {
		d.shown = append(d.shown, Row{Label: "“" + query + "”", Pick: func() tea.Cmd { return d.Other(query) }})
	}
	d.at = look.Clamp(d.at, 0, len(d.shown)-1)
}

func (d *List) selected() Row {
	if len(d.shown) == 0 {
		return Row{}
	}
	return d.shown[d.at]
}

// Update implements Dialog.
func (d *List) Update(msg tea.Msg) (tea.Cmd, bool) {
	key, row := KeyOf(msg), d.selected()
	if cmd, ok := act(slices.Concat(row.Actions, d.Actions), key); ok {
		return cmd, false
	}
	switch key {
	case "esc":
		return nil, true
	case "enter":
		if row.Pick != nil {
			return row.Pick(), !d.Stay
		}
	case "up", "ctrl+p", "shift+tab", "wheelup":
		d.at--
	case "down", "ctrl+n", "tab", "wheeldown":
		d.at++
	case "pgup":
		d.at -= listRows
	case "pgdown":
		d.at += listRows
	default:
		before := d.Query()
		if d.filter.Update(msg); d.Query() != before {
			d.at, d.loaded = 0, d.loaded && d.Search == nil
			if d.narrow(); d.Search != nil {
				return d.Reload(), false
			}
		}
	}
	d.at = look.Clamp(d.at, 0, len(d.shown)-1)
	return nil, false
}

// View implements Dialog.
func (d *List) View(l look.Look, width, height int) Sheet {
	if d.Live {
		d.Load(d)
	}
	var body look.Frame
	if intro := look.Wrap(d.Intro, width); d.Intro != "" && height > len(intro)+6 {
		body.Add(append(intro, "")...)
	}
	rows := look.Clamp(len(d.rows), 1, listRows)
	if d.Other != nil {
		rows++
	}
	roomy := height-len(body.Lines) > 4
	if roomy {
		height--
	}
	rows = look.Clamp(rows, 1, height-len(body.Lines)-1)

	count := ""
	if len(d.shown) > rows {
		count = l.Muted(fmt.Sprintf("%d/%d", d.at+1, len(d.shown)))
	}
	filter := d.filter.View(width-4-look.Width(count), 1, l.Muted(l.T("Type to filter"))).Behind(l.Muted("/ "))
	filter.Lines[0] = look.Spread(filter.Lines[0], count, width)
	if d.Empty == "" || !d.loaded || len(d.rows) > 0 || d.Other != nil || d.Query() != "" {
		body.Stack(filter)
		if roomy {
			body.Add("")
		}
	}
	// The height follows all the rows, so that the panel holds still while one types.
	lines := make([]string, rows)
	copy(lines, d.drawRows(l, width, rows))
	body.Add(lines...)

	var keys []string
	if d.selected().Pick != nil {
		keys = append(keys, l.Hint("Enter", l.T("choose")))
	}
	keys = append(keys, hints(l, slices.Concat(d.selected().Actions, d.Actions))...)
	return Sheet{d.Title, body, append(keys, l.Hint("Esc", l.T("back")))}
}

func (d *List) drawRows(l look.Look, width, height int) (lines []string) {
	switch {
	case len(d.shown) > 0:
	case !d.loaded:
		return []string{"  " + l.Muted(l.T("Loading…"))}
	case d.Query() != "":
		return []string{"  " + l.Muted(l.T("Nothing matches."))}
	default:
		return []string{"  " + l.Muted(cmp.Or(d.Empty, l.T("Nothing here yet.")))}
	}
	d.top = look.Scroll(d.top, d.at, height, len(d.shown))
	visible := d.shown[d.top:min(d.top+height, len(d.shown))]
	column := 0
	for _, row := range visible {
		if row.Detail != "" {
			column = max(column, look.Width(plain.Short(row.Label, max(width*3/5, 1))))
		}
	}
	marks := slices.ContainsFunc(d.rows, func(row Row) bool { return row.Marked })
	for i, row := range visible {
		selected := d.top+i == d.at
		label := plain.Short(row.Label, width)
		if row.Detail != "" {
			label = look.Fit(label, column)
		}
		if selected {
			label = l.Accent(look.Bold(label))
		}
		switch {
		case row.Marked:
			label = l.Good("● ") + label
		case marks:
			label = "  " + label
		}
		if row.Detail != "" {
			label += "  " + l.Muted(plain.Short(row.Detail, width))
		}
		lines = append(lines, look.Spread(l.Pointer(selected)+label, l.Muted(plain.Short(row.Note, width)), width))
	}
	return lines
}
