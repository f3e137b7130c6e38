package undo

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/tool/textfile"
)

// The bytes of the largest file whose lines are compared, and of all diffs together.
const (
	largestCompared = 1 << 20
	largestDiff     = 4 << 20
)

// A FileDiff is how one file changed.
type FileDiff struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Diff    string `json:"diff,omitempty"` // in unified format
	Note    string `json:"note,omitempty"` // what lines cannot show, made by i18n.English
}

// Latest stands for the turn that an undo would take back.
const Latest = -1

// Diff returns what a turn changed, or with turn 0 the whole session. What has
// been undone is left out.
func (s *Store) Diff(session string, turn int64) ([]FileDiff, error) {
	var turns []recorded
	var err error
	if turn == Latest {
		turns, err = s.turns(session, latestDone)
	} else {
		turns, err = s.turns(session, "?2 IN (0, number) ORDER BY moved, number", turn)
	}
	net := map[string]change{}
	for _, t := range turns {
		for _, c := range t.changes {
			if c.undone || c.author == other || c.author == incidental {
				continue
			}
			if t.root != turns[len(turns)-1].root && c.author != uncovered {
				c.path = t.root + "/" + c.path
			}
			if earlier, ok := net[c.path]; ok && earlier.author != uncovered {
				c.before = earlier.before
			}
			net[c.path] = c
		}
	}
	diffs, room := []FileDiff{}, largestDiff
	for _, at := range slices.Sorted(maps.Keys(net)) {
		c := net[at]
		switch {
		case c.author == uncovered || c.before.kind == opaque || c.after.kind == opaque:
			diffs = append(diffs, FileDiff{Path: at, Note: notCovered()})
		case !c.before.same(c.after) && (c.before.hasContent() || c.after.hasContent()):
			d := s.compare(c, room)
			diffs, room = append(diffs, d), room-len(d.Diff)
		}
	}
	return diffs, err
}

func (s *Store) compare(c change, room int) FileDiff {
	d := FileDiff{Path: c.path}
	var texts [2]string
	for i, side := range [...]state{c.before, c.after} {
		if !side.hasContent() {
			continue
		}
		if side.lost() || side.size > largestCompared || room <= 0 {
			d.Note = i18n.English("too large to show")
			return d
		}
		content, err := s.copiesOf(side).content(side)
		if err != nil {
			d.Note = err.Error()
			return d
		}
		if texts[i] = string(content); side.kind == link {
			texts[i] = "→ " + texts[i] + "\n"
		} else if bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) {
			d.Note = i18n.English("not UTF-8 text")
			return d
		}
	}
	from, to := "a/"+plain.Line(c.path), "b/"+plain.Line(c.path)
	switch {
	case !c.before.hasContent():
		from, d.Note = "/dev/null", i18n.English("new file")
	case !c.after.hasContent():
		to, d.Note = "/dev/null", i18n.English("deleted file")
	case c.before.kind == c.after.kind && c.before.perm != c.after.perm:
		octal := func(s state) string { return strconv.FormatUint(uint64(s.perm.Perm()), 8) }
		d.Note = i18n.English("mode changed from %s to %s", octal(c.before), octal(c.after))
	}
	d.Diff, d.Added, d.Removed = textfile.Diff(from, to, texts[0], texts[1])
	return d
}
