package grep

import "bytes"

// A cursor numbers lines and adds context to matches as a file goes by in chunks.
// Its offsets are starts of lines in the current chunk.
type cursor struct {
	yield  func(Line) bool
	around int

	searched int // no unreported match lies before this
	passed   int // the lines before this are reported or never will be
	number   int // of the line at passed
	owed     int // lines of context still due to the last match
}

// report yields the line in which a match ends, after the context before it.
func (c *cursor) report(chunk []byte, matchEnd int) bool {
	start := lineStart(chunk, matchEnd)
	if !c.finishContext(chunk, start) {
		return false
	}
	c.skipToContext(chunk, start)
	for c.passed < start {
		if !c.emit(chunk, -1) {
			return false
		}
	}
	more := c.emit(chunk, matchEnd-start)
	c.searched, c.owed = c.passed, c.around
	return more
}

// finishContext yields the lines after the last match, as far as limit.
func (c *cursor) finishContext(chunk []byte, limit int) bool {
	for ; c.owed > 0 && c.passed < limit; c.owed-- {
		if !c.emit(chunk, -1) {
			return false
		}
	}
	return true
}

// skipToContext passes the lines too far before start to be its context.
func (c *cursor) skipToContext(chunk []byte, start int) {
	for n := 0; n < c.around && start > c.passed; n++ {
		start = lineStart(chunk, start-1)
	}
	c.skipTo(chunk, start)
}

func (c *cursor) skipTo(chunk []byte, at int) {
	c.number += bytes.Count(chunk[c.passed:at], []byte("\n"))
	c.passed = at
}

func (c *cursor) emit(chunk []byte, matchEnd int) bool {
	end := nextLine(chunk, c.passed)
	line := Line{c.number, bytes.TrimSuffix(chunk[c.passed:end-1], []byte("\r")), matchEnd}
	c.passed = end
	c.number++
	return c.yield(line)
}

// discard returns how much of a searched chunk is no longer needed, and moves the
// offsets back by that. cut says that its last line goes on in the next chunk.
func (c *cursor) discard(chunk []byte, cut bool) int {
	c.skipToContext(chunk, len(chunk))
	if cut || len(chunk)-c.passed > maxLine {
		c.skipTo(chunk, len(chunk))
	}
	if cut {
		c.number--
	}
	n := c.passed
	c.passed, c.searched = 0, c.searched-n
	return n
}
