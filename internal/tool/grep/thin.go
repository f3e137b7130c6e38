package grep

import (
	"bytes"
	"io"
	"runtime"
	"sync"
)

const (
	// A file is thinned once this much of it has shown it to be large.
	thinFrom = 4 << 20
	// A section stays in a processor's cache between being read and being searched.
	sectionSize = 256 << 10
)

// A thinner lets all processors work on one file. They take turns at its sections,
// and empty the lines that can be neither a match nor its context. What is left has
// the same results under the same line numbers, and is quickly searched.
type thinner struct {
	lanes   []chan section // one for each worker
	turn    int
	current section
	stop    chan struct{}
	working sync.WaitGroup
}

type section struct {
	text []byte
	err  error // io.EOF after the last
}

// thin returns a file from an offset on. The pattern must not match an empty line.
func (p *Pattern) thin(file io.ReaderAt, offset int64, around int) *thinner {
	t := &thinner{lanes: make([]chan section, min(runtime.GOMAXPROCS(0), 8)), stop: make(chan struct{})}
	for i := range t.lanes {
		t.lanes[i] = make(chan section, 8)
		t.working.Go(func() {
			s, buffer := p.Searcher(around), make([]byte, sectionSize)
			for at := offset + int64(i)*sectionSize; ; at += int64(len(t.lanes)) * sectionSize {
				n, err := file.ReadAt(buffer, at)
				select {
				case t.lanes[i] <- section{s.thinned(buffer[:n]), err}:
				case <-t.stop:
					return
				}
				if err != nil {
					return
				}
			}
		})
	}
	return t
}

// thinned returns a copy of a section, which may start and end in the middle of a line.
func (s *Searcher) thinned(text []byte) []byte {
	start, end := nextLine(text, 0), lineStart(text, len(text)) // of its whole lines
	if s.rewind(); start >= end || s.find(text[:end], start) >= 0 {
		return bytes.Clone(text)
	}
	// There may be a match just outside, to which these are context.
	for n := 0; n < s.around && start < end; n++ {
		start, end = nextLine(text, start), lineStart(text, end-1)
	}
	if start >= end {
		return bytes.Clone(text)
	}
	newline := []byte("\n")
	return bytes.Join([][]byte{text[:start], bytes.Repeat(newline, bytes.Count(text[start:end], newline)), text[end:]}, nil)
}

func (t *thinner) Read(p []byte) (int, error) {
	for len(t.current.text) == 0 {
		if t.current.err != nil {
			return 0, t.current.err
		}
		t.current, t.turn = <-t.lanes[t.turn], (t.turn+1)%len(t.lanes)
	}
	n := copy(p, t.current.text)
	t.current.text = t.current.text[n:]
	return n, nil
}

// close waits until the file is no longer being read.
func (t *thinner) close() {
	close(t.stop)
	t.working.Wait()
}
