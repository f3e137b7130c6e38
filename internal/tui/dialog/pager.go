package dialog

import (
	"fmt"
	"regexp"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"suna/internal/tui/editor"
	"suna/internal/tui/look"
	"suna/internal/tui/markdown"
)

// Content draws something at a width.
type Content func(l look.Look, width int) look.Lines

// Text is plain text as Content.
func Text(text string) Content {
	return func(_ look.Look, width int) look.Lines { return look.Fixed(look.Wrap(text, width)) }
}

// Markdown is a Markdown document as Content.
func Markdown(text string) Content {
	return func(l look.Look, width int) look.Lines {
		doc := markdown.New(l.Markdown(), width)
		doc.Append(text)
		return doc
	}
}

// Diff is a unified diff as Content.
func Diff(unified string) Content {
	return func(l look.Look, width int) look.Lines {
		return look.Fixed(markdown.Diff(l.Markdown(), width, unified))
	}
}

// Facts are labelled values as Content.
func Facts(facts ...look.Fact) Content {
	return func(l look.Look, width int) look.Lines { return look.Fixed(l.Facts(width, facts...)) }
}

// A viewport is a scrolling window on Content, which it draws once for each size.
type viewport struct {
	lines       look.Lines
	look        look.Look
	width       int
	top, height int
}

func (v *viewport) layout(content Content, l look.Look, width int) {
	if v.lines == nil || v.look != l || v.width != width {
		v.lines, v.look, v.width = content(l, width), l, width
	}
}

func (v *viewport) window(height int) (lines []string) {
	v.height = height
	v.top = look.Clamp(v.top, 0, v.lines.Len()-height)
	for i := v.top; i < min(v.top+height, v.lines.Len()); i++ {
		lines = append(lines, v.lines.Line(i))
	}
	return lines
}

// scroll moves for the keys that scroll in every dialog.
func (v *viewport) scroll(key string) {
	switch page := max(v.height-1, 1); key {
	case "pgup":
		v.top -= page
	case "pgdown":
		v.top += page
	case "wheelup":
		v.top -= 3
	case "wheeldown":
		v.top += 3
	}
}

// A Pager shows Content to scroll through and search.
type Pager struct {
	Title   string
	Content Content
	Actions []Action

	view    viewport
	typing  bool
	query   editor.Editor
	pattern *regexp.Regexp // nil without a query
	match   int            // the line of the current match, or -1
}

// Update implements Dialog.
func (d *Pager) Update(msg tea.Msg) (tea.Cmd, bool) {
	key := KeyOf(msg)
	if d.typing {
		d.typeQuery(msg)
		return nil, false
	}
	if cmd, ok := act(d.Actions, key); ok {
		return cmd, false
	}
	switch key {
	case "esc", "q", "enter":
		searching := d.pattern != nil
		d.pattern = nil
		return nil, !searching
	case "/":
		d.typing, d.pattern = true, nil
		d.query.Set("")
	case "n":
		d.find(d.match+1, 1)
	case "N":
		d.find(d.match-1, -1)
	case "up", "k":
		d.view.top--
	case "down", "j":
		d.view.top++
	case "space":
		d.view.scroll("pgdown")
	case "home", "g":
		d.view.top = 0
	case "end", "G":
		d.view.top = d.view.lines.Len()
	default:
		d.view.scroll(key)
	}
	return nil, false
}

func (d *Pager) typeQuery(msg tea.Msg) {
	switch KeyOf(msg) {
	case "esc":
		d.typing = false
	case "enter":
		if d.typing = false; d.query.Text() != "" {
			d.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(d.query.Text()))
			d.find(d.view.top, 1)
		}
	default:
		d.query.Update(msg)
	}
}

// find goes to the nearest matching line in a direction, wrapping around.
func (d *Pager) find(from, step int) {
	d.match = -1
	total, line := d.view.lines.Len(), d.view.lines.Line
	if doc, ok := d.view.lines.(*markdown.Doc); ok {
		line = doc.Uncoloured
	}
	for n := 0; d.pattern != nil && n < total; n++ {
		if i := (from + n*step + 2*total) % total; d.pattern.MatchString(ansi.Strip(line(i))) {
			d.match, d.view.top = i, i-d.view.height/3
			return
		}
	}
}

// View implements Dialog.
func (d *Pager) View(l look.Look, width, height int) Sheet {
	d.view.layout(d.Content, l, width)
	searching := d.typing || d.pattern != nil
	if searching {
		height--
	}
	sheet := Sheet{Title: d.Title, Body: look.Frame{Lines: d.view.window(height)}}
	if d.pattern != nil {
		sheet.Body.Lines = look.Each(sheet.Body.Lines, d.highlight)
	}
	switch {
	case d.typing:
		sheet.Body.Stack(d.query.View(width-2, 1, "").Behind(l.Accent("/ ")))
		sheet.Hints = []string{l.Hint("Enter", l.T("search")), l.Hint("Esc", l.T("back"))}
		return sheet
	case searching && d.match < 0:
		sheet.Body.Add(l.Muted("/ " + d.query.Text() + "  " + l.T("Nothing matches.")))
	case searching:
		sheet.Body.Add(l.Muted("/ " + d.query.Text()))
		sheet.Hints = []string{l.Hint("n/N", l.T("next/previous"))}
	}
	if total := d.view.lines.Len(); total > height {
		sheet.Title += fmt.Sprintf(" · %d%%", 100*(d.view.top+height)/total)
		sheet.Hints = append(sheet.Hints, l.Hint("↑↓ PgUp PgDn", l.T("scroll")), l.Hint("/", l.T("search")))
	}
	sheet.Hints = append(append(sheet.Hints, hints(l, d.Actions)...), l.Hint("Esc", l.T("back")))
	return sheet
}

func (d *Pager) highlight(line string) string {
	if text := ansi.Strip(line); d.pattern.MatchString(text) {
		return d.pattern.ReplaceAllStringFunc(strings.TrimRight(text, " "), look.Reverse)
	}
	return line
}
