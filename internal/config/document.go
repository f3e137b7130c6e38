package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is TOML text together with the place of everything in it.
type document struct {
	text  string
	items []*item // in the order of the text
	// excess is the offset at which the text goes past a limit and the items end, or 0.
	excess int
}

// Without these limits, the time that a path or a table takes to read would grow
// with the square of its length.
const (
	maxDepth = 32
	maxItems = 20_000
)

// An item is a table's header, a key with its value, or an element of an array.
type item struct {
	// path leads from the root to the item, with array indexes as numbers.
	path []string
	// arrays are the places in a header's path that name an array of tables.
	arrays []int
	// kind is that of the value; a header is a Table or an ArrayTable.
	kind unstable.Kind
	// parent is the header, inline table or array that the item is written
	// under. It is nil for headers and for the keys before the first one.
	parent *item
	// start, value and end are offsets in the text.
	start, value, end int
}

func (it *item) isHeader() bool {
	return it.kind == unstable.Table || it.kind == unstable.ArrayTable
}

// isInline reports whether the item is written between braces or brackets.
func (it *item) isInline() bool { return it.parent != nil && !it.parent.isHeader() }

// isUnder reports whether the item is at path or inside it.
func (it *item) isUnder(path []string) bool { return shared(it.path, path) == len(path) }

// depth is how many parts of the path the item's parent supplies.
func (it *item) depth() int {
	if it.parent == nil {
		return 0
	}
	return len(it.parent.path)
}

// shared counts the parts that two paths start with in common.
func shared(a, b []string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// scan finds the items of a text, up to its first syntax error. Paths are
// spelled as the schema spells them, and so are the keys in the second result,
// which is otherwise the same text.
func scan(text string, root schema) (*document, []byte) {
	s := scanner{document: &document{text: text}, root: root, spelled: []byte(text), lengths: map[string]int{}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var section *item
	for s.excess == 0 && parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			s.pair(node, section)
		} else {
			section = s.header(node)
		}
	}
	return s.document, s.spelled
}

type scanner struct {
	*document
	root    schema
	spelled []byte
	lengths map[string]int // of each array of tables so far
}

func (s *scanner) header(node *unstable.Node) *item {
	it := &item{kind: node.Kind}
	for keys := node.Key(); keys.Next() && s.fits(it.path, endOf(keys.Node())); {
		it.path = s.extend(it.path, keys.Node())
		name := dotted(it.path)
		if keys.IsLast() && node.Kind == unstable.ArrayTable {
			s.lengths[name]++
		}
		if n := s.lengths[name]; n > 0 {
			it.arrays = append(it.arrays, len(it.path)-1)
			it.path = append(it.path, strconv.Itoa(n-1))
		}
		it.end = endOf(keys.Node())
	}
	it.start = s.lineStart(it.end)
	s.items = append(s.items, it)
	return it
}

func (s *scanner) pair(node *unstable.Node, parent *item) *item {
	it := &item{parent: parent, start: int(node.Raw.Offset)}
	if parent != nil {
		it.path = parent.path
	}
	for keys := node.Key(); keys.Next() && s.fits(it.path, endOf(keys.Node())); {
		it.path = s.extend(it.path, keys.Node())
		it.value = s.skip(endOf(keys.Node()), " \t=")
	}
	return s.value(node.Value(), it)
}

// value completes an item whose value is node.
func (s *scanner) value(node *unstable.Node, it *item) *item {
	it.kind, it.end = node.Kind, endOf(node)
	s.items = append(s.items, it)
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return it
	}
	// The parser does not say where arrays and inline tables end.
	next := s.skip(it.value+1, blank+",")
	for i, children := 0, node.Children(); children.Next() && s.fits(it.path, next); i++ {
		var child *item
		if node.Kind == unstable.InlineTable {
			child = s.pair(children.Node(), it)
		} else {
			child = s.value(children.Node(), &item{path: join(it.path, strconv.Itoa(i)), parent: it, start: next, value: next})
		}
		next = s.skip(child.end, blank+",")
	}
	it.end = next + 1
	return it
}

// fits reports whether there may be another item inside path.
func (s *scanner) fits(path []string, offset int) bool {
	if (len(path) >= maxDepth || len(s.items) >= maxItems) && s.excess == 0 {
		s.excess = offset
	}
	return s.excess == 0
}

// extend adds a key to a path.
func (s *scanner) extend(path []string, key *unstable.Node) []string {
	written := string(key.Data)
	name := s.root.at(path).spell(written)
	if name != written && len(name) == len(written) {
		if i := strings.Index(s.text[key.Raw.Offset:endOf(key)], written); i >= 0 {
			copy(s.spelled[int(key.Raw.Offset)+i:], name)
		}
	}
	return join(path, name)
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

func join(path []string, parts ...string) []string { return slices.Concat(path, parts) }

const blank = " \t\r\n"

// skip returns the first offset from i that is neither one of chars nor in a comment.
func (d *document) skip(i int, chars string) int {
	for i < len(d.text) {
		switch {
		case d.text[i] == '#':
			i = d.lineEnd(i)
		case strings.IndexByte(chars, d.text[i]) >= 0:
			i++
		default:
			return i
		}
	}
	return i
}

func (d *document) lineStart(i int) int { return strings.LastIndexByte(d.text[:i], '\n') + 1 }

// lineEnd returns the offset after the line that holds i, ending included.
func (d *document) lineEnd(i int) int {
	if n := strings.IndexByte(d.text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(d.text)
}

// startsLine reports whether only indentation comes before i on its line.
func (d *document) startsLine(i int) bool { return isBlank(d.text[d.lineStart(i):i]) }

func isBlank(text string) bool { return strings.Trim(text, blank) == "" }

// find returns the item at exactly this path, or nil.
func (d *document) find(path []string) *item {
	return d.last(func(it *item) bool { return slices.Equal(it.path, path) })
}

func (d *document) last(match func(*item) bool) *item {
	for _, it := range slices.Backward(d.items) {
		if match(it) {
			return it
		}
	}
	return nil
}

// keys lists the names or indexes directly inside path.
func (d *document) keys(path []string) (names []string) {
	seen := map[string]bool{}
	for _, it := range d.items {
		if len(it.path) > len(path) && it.isUnder(path) && !seen[it.path[len(path)]] {
			seen[it.path[len(path)]] = true
			names = append(names, it.path[len(path)])
		}
	}
	return names
}

// line returns the line of a path, or of the nearest table around it that is
// written down, or 0.
func (d *document) line(path []string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if i := slices.IndexFunc(d.items, func(it *item) bool { return it.isUnder(path) }); i >= 0 {
			return d.lineAt(d.items[i].start)
		}
	}
	return 0
}

func (d *document) lineAt(offset int) int { return strings.Count(d.text[:offset], "\n") + 1 }

// dotted writes a path as a TOML key.
func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}
