package config

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// This file is the layout of an edit: its lines, commas and indentation.

// splice replaces a range of the text, and finds the items anew.
func (e *Editor) splice(start, end int, text string) {
	e.document, _ = scan(e.text[:start]+strings.ReplaceAll(text, "\n", e.newline)+e.text[end:], e.root)
}

// insertLines adds whole lines at the start of a line, or at the end of the text.
func (e *Editor) insertLines(at int, lines string) {
	if at > 0 && e.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	e.splice(at, at, lines+"\n")
}

// insertAfter adds a line below an item, or with none, at the top of the file.
func (e *Editor) insertAfter(it *item, line string) {
	switch {
	case it != nil:
		e.insertLines(e.lineEnd(it.end), e.indent(it)+line)
	case len(e.items) == 0:
		e.insertLines(len(e.text), line)
	default:
		e.insertLines(e.commentsAbove(e.items[0].start), line+"\n")
	}
}

func (e *Editor) indent(it *item) string {
	line := e.text[e.lineStart(it.start):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// commentsAbove returns the start of the comments that touch a line from above.
func (e *Editor) commentsAbove(start int) int {
	for start > 0 && strings.HasPrefix(strings.TrimSpace(e.text[e.lineStart(start-1):start]), "#") {
		start = e.lineStart(start - 1)
	}
	return start
}

// insertSection adds a header and its keys after the last section that is most
// closely related to key, or else at the end.
func (e *Editor) insertSection(key []string, lines string) {
	headers := slices.DeleteFunc(slices.Clone(e.items), func(it *item) bool { return !it.isHeader() })
	at, closest := len(e.text), 1
	for i, header := range headers {
		if n := shared(header.path, key); n >= closest {
			at, closest = len(e.text), n
			if i+1 < len(headers) {
				// Comments directly above the next header are about it.
				body := e.last(func(it *item) bool { return it == header || it.parent == header })
				at = max(e.commentsAbove(headers[i+1].start), e.lineEnd(body.end))
			}
		}
	}
	if at > 0 && !e.blankAbove(at) {
		lines = "\n" + lines
	}
	if at < len(e.text) {
		lines += "\n"
	}
	e.insertLines(at, lines)
}

func (e *Editor) blankAbove(at int) bool { return at > 0 && isBlank(e.text[e.lineStart(at-1):at]) }

// insertInline adds the last entry of an array or inline table.
func (e *Editor) insertInline(list *item, entry string) {
	last, closer := e.last(func(it *item) bool { return it.parent == list }), list.end-1
	switch {
	case e.startsLine(closer) && last == nil:
		e.insertLines(e.lineStart(closer), e.indent(list)+"  "+entry+",")
	case e.startsLine(closer):
		hasComma := e.text[e.skip(last.end, blank)] == ','
		e.insertLines(e.lineStart(closer), e.indent(last)+entry+",")
		if !hasComma {
			e.splice(last.end, last.end, ",")
		}
	case last != nil:
		e.splice(last.end, last.end, ", "+entry)
	case list.kind == unstable.InlineTable:
		e.splice(list.value+1, closer, " "+entry+" ")
	default:
		e.splice(list.value+1, closer, entry)
	}
}

// cut deletes a range of the text, and leaves the items as they were.
func (e *Editor) cut(start, end int) { e.text = e.text[:start] + e.text[end:] }

// cutLines deletes the lines of an item, with the comment at their end.
func (e *Editor) cutLines(it *item) {
	start, end := e.lineStart(it.start), e.lineEnd(it.end)
	// The blank line that set it apart goes too.
	switch blankBelow := isBlank(e.text[end:e.lineEnd(end)]); {
	case blankBelow && start == 0:
		end = e.lineEnd(end)
	case blankBelow && it.isHeader() && e.blankAbove(start):
		start = e.lineStart(start - 1)
	}
	e.cut(start, end)
}

// cutInline deletes an entry of an array or inline table, and one comma.
func (e *Editor) cutInline(it *item) {
	start, end := it.start, it.end
	before := strings.TrimRight(e.text[e.lineStart(start):start], " \t")
	if next := e.skip(end, blank); e.text[next] == ',' {
		e.cut(next, next+1)
	} else if strings.HasSuffix(before, ",") {
		e.cut(e.lineStart(start)+len(before)-1, end)
		return
	}
	rest := strings.TrimSpace(e.text[end:e.lineEnd(end)])
	if before == "" && (rest == "" || rest[0] == '#') {
		e.cutLines(it)
		return
	}
	e.cut(start, len(e.text)-len(strings.TrimLeft(e.text[end:], " \t")))
}
