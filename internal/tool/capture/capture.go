// Package capture collects a command's output in bounded memory, however much
// there is, and turns it into plain text.
package capture

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"suna/internal/plain"
)

// The limits, in bytes.
const (
	Head = 10_000 // shown from the start of long output
	Tail = 20_000 // shown from its end
	// MaxKept is how much is kept from the start of long output, to be saved.
	MaxKept = 8 << 20

	maxFresh = 4 << 10
)

// A Buffer is an io.Writer that may be read while it is written. Make one with New.
type Buffer struct {
	written chan struct{}

	mu    sync.Mutex
	start []byte // the first MaxKept bytes
	end   []byte // at least the last Tail bytes of the rest
	total int64
	fresh []byte // the end of what Fresh has not returned
}

// New returns an empty buffer.
func New() *Buffer { return &Buffer{written: make(chan struct{}, 1)} }

// Write never fails and never waits for a reader.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += int64(len(p))
	fits := min(len(p), MaxKept-len(b.start))
	b.start = append(b.start, p[:fits]...)
	b.end = keepLast(b.end, p[fits:], Tail)
	b.fresh = keepLast(b.fresh, p, maxFresh)
	select {
	case b.written <- struct{}{}:
	default:
	}
	return len(p), nil
}

// keepLast appends to a buffer that holds between n and 2n of the latest bytes.
func keepLast(buffer, p []byte, n int) []byte {
	if len(p) >= n {
		return append(buffer[:0], p[len(p)-n:]...)
	}
	if len(buffer)+len(p) > 2*n {
		buffer = append(buffer[:0], buffer[len(buffer)-n:]...)
	}
	return append(buffer, p...)
}

// Written receives a value after a write.
func (b *Buffer) Written() <-chan struct{} { return b.written }

// Fresh returns the latest of the lines written since it was last called. It
// holds back an unfinished line, which may end in half an escape sequence.
func (b *Buffer) Fresh() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	// A final CR may be the first half of CRLF.
	n := bytes.LastIndexAny(bytes.TrimSuffix(b.fresh, []byte("\r")), "\r\n") + 1
	text := Clean(string(b.fresh[:n]))
	b.fresh = b.fresh[n:]
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// Take empties the buffer. It returns the output as plain text, with a line in
// place of what did not fit, and the number of bytes that were written.
func (b *Buffer) Take() (text string, total int64) {
	b.mu.Lock()
	start, end, total := b.start, b.end, b.total
	b.start, b.end, b.fresh, b.total = nil, nil, nil, 0
	b.mu.Unlock()
	if lost := total - int64(len(start)+len(end)); lost > 0 {
		return fmt.Sprintf("%s\n[%d bytes were not kept]\n%s", Clean(string(start)), lost, Clean(string(end))), total
	}
	return Clean(string(start) + string(end)), total
}

// Clean returns what a terminal would leave of output: no escape sequences, and
// only the last state of a line that was redrawn.
func Clean(output string) string {
	var b strings.Builder
	b.Grow(len(output))
	// Line by line, an escape sequence that never ends cannot swallow the rest.
	for line := range strings.Lines(output) {
		line, ended := strings.CutSuffix(line, "\n")
		for {
			i := strings.LastIndexByte(line, '\r')
			if last := plain.Text(line[i+1:]); last != "" || i < 0 {
				b.WriteString(last)
				break
			}
			line = line[:i]
		}
		if ended {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// Ends returns the parts of a long text that are shown, cut at line ends where
// there are some nearby. For a short text, head is all of it.
func Ends(text string) (head, tail string) {
	if len(text) <= Head+Tail {
		return text, ""
	}
	const nearby = 500
	head, tail = text[:Head], text[len(text)-Tail:]
	if i := strings.LastIndexByte(head, '\n'); i > Head-nearby {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i < nearby {
		tail = tail[i+1:]
	}
	return strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
}
