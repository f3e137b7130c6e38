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
	// A worker hands over this much at a time, so that workers seldom wait for each other.
	shareSize = 16 * sectionSize
)

// A thinner lets all processors work on one file. They take turns at its parts,
// and empty the lines that can be neither a match nor its context. What is left has
// the same results under the same line numbers, and is quickly searched.
type thinner struct {
	lanes   []chan share // one for each worker
	turn    int
	current share
	stop    chan struct{}
	working sync.WaitGroup
}

type share struct {
	text []byte
	err  error // io.EOF after the last
}

// thin returns a file from an offset on. The pattern must not match an empty line.
func (p *Pattern) thin(file io.ReaderAt, offset int64, around int) *thinner {
	t := &thinner{lanes: make([]chan share, min(runtime.GOMAXPROCS(0), 8)), stop: make(chan struct{})}
	for i := range t.lanes {
		t.lanes[i] = make(chan share, 2)
		t.working.Go(func() {
			s, buffer := p.Searcher(around), make([]byte, sectionSize)
			for start := offset + int64(i)*shareSize; ; start += int64(len(t.lanes)) * shareSize {
				var done share
				for at := start; at < start+shareSize && done.err == nil; at += sectionSize {
					n, err := file.ReadAt(buffer, at)
					done = share{s.appendThinned(done.text, buffer[:n]), err}
				}
				select {
				case t.lanes[i] <- done:
				case <-t.stop:
					return
				}
				if done.err != nil {
					return
				}
			}
		})
	}
	return t
}

// appendThinned appends what is left of a section, which may start and end in the middle of a line.
func (s *Searcher) appendThinned(to, text []byte) []byte {
	start, end := nextLine(text, 0), lineStart(text, len(text)) // of its whole lines
	if s.rewind(); start >= end || s.find(text[:end], start) >= 0 {
		return append(to, text...)
	}
	// There may be a match just outside, to which these are context.
	for n := 0; n < s.around && start < end; n++ {
		start, end = nextLine(text, start), lineStart(text, end-1)
	}
	if start >= end {
		return append(to, text...)
	}
	emptied := bytes.Repeat([]byte("\n"), bytes.Count(text[start:end], []byte("\n")))
	return append(append(append(to, text[:start]...), emptied...), text[end:]...)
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
