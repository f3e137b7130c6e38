package transcript

import "suna/internal/tui/look"

// A view is everything besides its content that decides how a block is drawn.
type view struct {
	look.Look
	width              int
	details, reasoning bool
	dir                string
	edition            int
}

// A block is one thing in the transcript. One that draws no lines is hidden.
type block interface {
	draw(v view) look.Lines
}

// drawn is a block that never changes.
type drawn func(v view) []string

func (d drawn) draw(v view) look.Lines { return look.Fixed(d(v)) }

// An item is a block with its lines as last drawn.
type item struct {
	block block
	seq   int64 // of the latest entry when it was added
	row   bool  // no gap separates it from a row before it
	lines look.Lines
	view  view
}

func (it *item) changed() { it.lines = nil }

func (it *item) drawn(v view) look.Lines {
	if it.lines == nil || it.view != v {
		it.lines, it.view = it.block.draw(v), v
	}
	return it.lines
}

// A place is a line of an item. Unlike a distance from the end, it stays put
// while the transcript grows at either end.
type place struct{ item, line int }

func (p place) before(q place) bool { return p.item < q.item || p.item == q.item && p.line < q.line }

type window struct {
	view    view
	edition int
	height  int
	top     place
	held    bool // the user has scrolled up, so top does not follow the end
}

// gap returns the number of blank lines above an item that shows.
func (t *Transcript) gap(i int) int {
	for j := i - 1; t.items[i].row && j >= 0; j-- {
		if above := t.items[j]; above.drawn(t.window.view).Len() > 0 {
			if above.row && above.lines.Len() == 1 {
				return 0
			}
			break
		}
	}
	return 1
}

// size returns the height of an item with its gap.
func (t *Transcript) size(i int) int {
	if n := t.items[i].drawn(t.window.view).Len(); n > 0 {
		return n + t.gap(i)
	}
	return 0
}

// move returns the place a number of lines below another, or above for a negative one.
func (t *Transcript) move(p place, by int) place {
	for p.line += by; p.line < 0 && p.item > 0; {
		p.item--
		p.line += t.size(p.item)
	}
	p.line = max(p.line, 0)
	for p.item < len(t.items) && p.line >= t.size(p.item) {
		p.line -= t.size(p.item)
		p.item++
	}
	return p
}

// settle keeps the window from going past the end, and follows the end from there.
func (t *Transcript) settle() {
	w := &t.window
	if end := t.move(place{item: len(t.items)}, -w.height); !w.held || !w.top.before(end) {
		w.top, w.held = end, false
	}
}

// Scroll moves the window down by some lines, or up for a negative number.
func (t *Transcript) Scroll(by int) {
	t.window.top, t.window.held = t.move(t.window.top, by), true
	t.settle()
}

// Redraw has every block drawn again when it next shows, for those of the TUI's
// own whose content has changed.
func (t *Transcript) Redraw() { t.window.edition++ }

// Page returns the number of lines that PgUp and PgDn move by.
func (t *Transcript) Page() int { return max(t.window.height-2, 1) }

// Follow scrolls to the end, and stays there.
func (t *Transcript) Follow() { t.window.held = false }

// Held reports whether the user has scrolled away from the end.
func (t *Transcript) Held() bool { return t.window.held }

// Overflows reports whether there was more above the latest view.
func (t *Transcript) Overflows() bool { return place{line: 1}.before(t.window.top) }

// WantsOlder reports whether entries before those loaded would show soon, or
// would change the numbers of the steps that show.
func (t *Transcript) WantsOlder() bool {
	w := t.window
	if t.oldest <= 1 || w.height == 0 {
		return false
	}
	if w.view.Verbose {
		for _, it := range t.items[w.top.item:min(w.top.item+w.height, len(t.items))] {
			if call, ok := it.block.(*toolCall); ok && call.run == 0 {
				return true
			}
		}
	}
	return !t.move(place{}, 0).before(t.move(w.top, -w.height))
}

// View draws exactly height lines.
func (t *Transcript) View(l look.Look, width, height int) []string {
	w := &t.window
	v := view{l, width, t.Details, t.Reasoning, t.Dir, w.edition}
	changed := v != w.view
	w.view, w.height = v, height
	if changed && w.held {
		// The item at the top may have fewer lines now.
		w.top.line = look.Clamp(w.top.line, 0, t.size(w.top.item)-1)
	}
	t.settle()
	lines := make([]string, 0, height)
	for p := w.top; p.item < len(t.items) && len(lines) < height; p = (place{item: p.item + 1}) {
		size := t.size(p.item)
		content := t.items[p.item].lines
		for gap := size - content.Len(); p.line < size && len(lines) < height; p.line++ {
			if p.line < gap {
				lines = append(lines, "")
			} else {
				lines = append(lines, content.Line(p.line-gap))
			}
		}
	}
	return lines[:height]
}
