package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// MaxSize is the size of the largest file that is held in memory to be changed.
const MaxSize = 32 << 20

// An Edit replaces text, taken literally.
type Edit struct {
	Old, New string
	All      bool // every exact match, instead of the only one
}

// A Result says what an edit did.
type Result struct {
	Count int  // of replacements
	Line  int  // of the first
	Loose bool // white space differed, and New was indented to suit
}

// Edit replaces an exact match, or else the only match that differs just in
// indentation and trailing space. Its errors say how to do better.
func (f *File) Edit(e Edit) (*File, Result, error) {
	e.Old, e.New = toLF(e.Old), toLF(e.New)
	switch {
	case e.Old == "" && f.text != "":
		return nil, Result{}, errors.New("old_string is empty; to insert text, include a neighbouring line in both strings")
	case e.Old == e.New:
		return nil, Result{}, errors.New("old_string and new_string are the same")
	case !isASCII(e.Old+e.New) && f.undecoded():
		return nil, Result{}, errors.New("the file is not UTF-8, so an edit that is not plain ASCII needs encoding (such as gbk or cp1252)")
	case e.All && len(f.text)+strings.Count(f.text, e.Old)*(len(e.New)-len(e.Old)) > 2*MaxSize:
		return nil, Result{}, fmt.Errorf("the file would grow past %d MB", 2*MaxSize>>20)
	}
	changes := f.exact(e)
	loose := len(changes) == 0
	if loose {
		changes = f.loose(e)
	}
	switch {
	case len(changes) == 0:
		return nil, Result{}, errors.New("old_string was not found" + f.nearest(e.Old))
	case len(changes) > 1 && loose:
		return nil, Result{}, fmt.Errorf("old_string was not found as it is, and with other white space it matches at lines %s; copy the text exactly", f.linesOf(changes))
	case len(changes) > 1 && !e.All:
		return nil, Result{}, fmt.Errorf("old_string matches at lines %s; add surrounding text to pick one, or set replace_all", f.linesOf(changes))
	}
	if i := slices.IndexFunc(changes, f.maySplitCharacter); i >= 0 && f.undecoded() {
		return nil, Result{}, fmt.Errorf("the file is not UTF-8, and the match at line %d may start inside a character; pass encoding (such as gbk or cp1252)", f.lineAt(changes[i].Start))
	}
	changed, err := f.apply(changes)
	return changed, Result{Count: len(changes), Line: f.lineAt(changes[0].Start), Loose: loose}, err
}

// maxListed is how many ambiguous matches are worth finding.
const maxListed = 20

func (f *File) exact(e Edit) (changes []udiff.Edit) {
	for at := 0; at <= len(f.text) && (e.All || len(changes) <= maxListed); {
		i := strings.Index(f.text[at:], e.Old)
		if i < 0 {
			break
		}
		changes = append(changes, udiff.Edit{Start: at + i, End: at + i + len(e.Old), New: e.New})
		// Matches that overlap make a single edit ambiguous too.
		if at += i + 1; e.All && e.Old != "" {
			at += len(e.Old) - 1
		}
	}
	return changes
}

// maySplitCharacter reports whether the first byte of a match could be the second
// of a character in GBK, Big5 or Shift JIS, where that may look like ASCII.
func (f *File) maySplitCharacter(match udiff.Edit) bool {
	at, run := match.Start, 0
	for run < at && f.text[at-run-1] >= utf8.RuneSelf {
		run++
	}
	return run%2 == 1 && at < len(f.text) && f.text[at] >= 0x40
}

func (f *File) lineAt(offset int) int { return 1 + strings.Count(f.text[:offset], "\n") }

func (f *File) linesOf(changes []udiff.Edit) string {
	var lines []string
	for _, c := range changes[:min(len(changes), maxListed)] {
		lines = append(lines, strconv.Itoa(f.lineAt(c.Start)))
	}
	if len(changes) > maxListed {
		return strings.Join(lines, ", ") + " and more"
	}
	return strings.Join(lines, ", ")
}
