package composer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"suna/internal/plain"
	"suna/internal/tui/look"
)

// A Command is what the popup needs to know of a slash command.
type Command struct {
	Name    string // without the slash
	Args    string // such as "[REF]"
	Help    string
	Choices []string // whole arguments to offer
}

// An item is one completion.
type item struct {
	text        string // replaces what was typed
	label, help string
	more        bool // something usually follows, after a space
}

type popup struct {
	items   []item
	typed   string // the text before the caret that an item replaces
	at, top int

	mentioning bool
	mentions   []mention
}

type mention struct{ path, lower string }

const popupRows = 8

func (p *popup) close() { p.items, p.mentioning, p.mentions = nil, false, nil }

// SetMentions gives the composer the paths that may follow an @.
func (c *Composer) SetMentions(paths []string) {
	if !c.popup.mentioning {
		return
	}
	c.popup.mentions = make([]mention, len(paths))
	for i, path := range paths {
		c.popup.mentions[i] = mention{path, strings.ToLower(path)}
	}
	c.suggest()
}

// suggest fills the popup for the text before the caret.
func (c *Composer) suggest() (load tea.Cmd) {
	p, before := &c.popup, c.draft.Before()
	p.at = 0
	if query, ok := mentionAt(before); ok {
		if !p.mentioning {
			p.mentioning, load = true, c.LoadMentions()
		}
		p.typed, p.items = "@"+query, matchMentions(p.mentions, strings.ToLower(query))
		return load
	}
	p.close()
	if strings.HasPrefix(before, "/") && before == c.draft.Text() {
		p.typed, p.items = before, matchCommands(c.Commands(), strings.ToLower(before))
	}
	return nil
}

// mentionAt returns what follows an @ at the end of a text. Chinese is written
// without spaces, so only an ASCII word before the @, as in an address, rules it out.
func mentionAt(before string) (string, bool) {
	at := strings.LastIndexByte(before, '@')
	if at < 0 || strings.ContainsFunc(before[at:], unicode.IsSpace) {
		return "", false
	}
	if at > 0 {
		if r := rune(before[at-1]); r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return "", false
		}
	}
	return before[at+1:], true
}

func matchCommands(commands []Command, typed string) (items []item) {
	for _, command := range commands {
		name := "/" + command.Name
		if strings.HasPrefix(name, typed) {
			found := item{name, name + " " + command.Args, command.Help, command.Args != ""}
			if name == typed {
				items = slices.Insert(items, 0, found)
			} else {
				items = append(items, found)
			}
		} else if strings.HasPrefix(typed, name+" ") {
			for _, choice := range command.Choices {
				if text := name + " " + choice; strings.HasPrefix(text, typed) {
					items = append(items, item{text: text, label: text})
				}
			}
		}
	}
	return items
}

// matchMentions puts paths whose name starts with the query first, then those
// that contain it, then those that have its letters in order; short ones lead.
func matchMentions(mentions []mention, query string) (items []item) {
	const most = 50
	type match struct {
		tier int
		path string
	}
	compare := func(a, b match) int {
		if order := cmp.Or(a.tier-b.tier, len(a.path)-len(b.path)); order != 0 {
			return order
		}
		return cmp.Compare(a.path, b.path)
	}
	var best []match
	for _, m := range mentions {
		found := match{path: m.path}
		switch name := m.lower[strings.LastIndexByte(strings.TrimSuffix(m.lower, "/"), '/')+1:]; {
		case strings.HasPrefix(name, query):
		case strings.Contains(m.lower, query):
			found.tier = 1
		case inOrder(m.lower, query):
			found.tier = 2
		default:
			continue
		}
		if len(best) < most || compare(found, best[most-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, found, compare)
			best = slices.Insert(best[:min(len(best), most-1)], at, found)
		}
	}
	for _, found := range best {
		text := "@" + found.path + " "
		if strings.Contains(found.path, " ") {
			text = `@"` + found.path + `" `
		}
		items = append(items, item{text: text, label: found.path})
	}
	return items
}

func inOrder(text, letters string) bool {
	for _, letter := range letters {
		var found bool
		if _, text, found = strings.Cut(text, string(letter)); !found {
			return false
		}
	}
	return true
}

// pressInPopup reports whether the popup took a key. Enter completes a prefix,
// and leaves what is whole already to be sent.
func (c *Composer) pressInPopup(key string) bool {
	p := &c.popup
	switch chosen := p.items[p.at]; key {
	case "up", "ctrl+p":
		p.at = (p.at + len(p.items) - 1) % len(p.items)
	case "down", "ctrl+n":
		p.at = (p.at + 1) % len(p.items)
	case "enter", "tab":
		if key == "enter" && strings.EqualFold(strings.TrimSpace(chosen.text), p.typed) {
			return false
		}
		if key == "tab" && chosen.more {
			chosen.text += " "
		}
		c.draft.Replace(len(p.typed), chosen.text)
		c.suggest()
	default:
		return false
	}
	return true
}

func (p *popup) view(l look.Look, width, height int) (lines []string) {
	height = min(height, popupRows, len(p.items))
	if height <= 0 {
		return nil
	}
	p.top = look.Scroll(p.top, p.at, height, len(p.items))
	column, margin := 0, "  "
	for _, it := range p.items {
		column = min(max(column, look.Width(it.label)), width/2)
	}
	if l.Cramped {
		margin = ""
	}
	for i, it := range p.items[p.top : p.top+height] {
		selected, label := p.top+i == p.at, plain.Line(it.label)
		if selected {
			label = l.Accent(look.Bold(label))
		}
		if it.help != "" {
			label = look.Fit(label, column) + "  " + l.Muted(plain.Line(it.help))
		}
		lines = append(lines, look.Cut(margin+l.Pointer(selected)+label, width))
	}
	return lines
}
