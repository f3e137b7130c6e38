package grep

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"slices"
	"sync"
)

// A Viewer is a file whose content can be looked at where it lies, without a copy.
type Viewer interface {
	// View calls use with some of the content, which is less than size only at its end.
	View(offset int64, size int, use func([]byte)) error
}

const (
	// A worker takes this much at a time, so that workers seldom wait for each other.
	// A file with less is not worth sharing.
	shareSize = 4 << 20
	// A section stays in a processor's cache between being searched and being counted.
	sectionSize = 256 << 10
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
func (p *Pattern) thin(file Viewer, offset int64, around int) *thinner {
	t := &thinner{lanes: make([]chan share, min(runtime.GOMAXPROCS(0), 8)), stop: make(chan struct{})}
	for i := range t.lanes {
		t.lanes[i] = make(chan share, 2)
		t.working.Go(func() {
			s := p.Searcher(around)
			for start := offset + int64(i)*shareSize; ; start += int64(len(t.lanes)) * shareSize {
				var done share
				err := file.View(start, shareSize, func(content []byte) {
					for section := range slices.Chunk(content, sectionSize) {
						done.text = s.appendThinned(done.text, section)
					}
					if len(content) < shareSize {
						done.err = io.EOF
					}
				})
				done.err = cmp.Or(err, done.err)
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
