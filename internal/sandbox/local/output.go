package local

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// An output copies a pipe to a writer. While a background child holds the pipe
// it has no end, so to learn that everything so far has been copied, output
// sends a marker of its own through the pipe.
type output struct {
	input, pipe *os.File
	marker      atomic.Pointer[[]byte]
	ending      atomic.Bool
	passed      chan struct{} // the marker came through
	drained     chan struct{}
}

// leakWait bounds the wait for the end of a pipe that a command handed to some
// server outside its own tree.
const leakWait = 2 * time.Second

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func newOutput(w io.Writer) (*output, error) {
	pipe, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if w == nil {
		w = io.Discard
	}
	o := &output{input: input, pipe: pipe, passed: make(chan struct{}), drained: make(chan struct{})}
	go o.copy(w)
	return o, nil
}

func (o *output) copy(w io.Writer) {
	defer close(o.drained)
	defer o.pipe.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	write := func(data []byte) {
		if len(data) > 0 {
			_, _ = w.Write(data) // a writer that fails must not block the command
		}
	}
	for held := 0; ; {
		if o.ending.Load() {
			_ = o.pipe.SetReadDeadline(time.Now().Add(leakWait))
		}
		n, err := o.pipe.Read(buffer[held:])
		data := buffer[:held+n]
		held = 0
		if marker := o.marker.Load(); marker != nil && err == nil {
			if before, after, found := bytes.Cut(data, *marker); found {
				write(before)
				o.marker.Store(nil)
				close(o.passed)
				data = after
			} else {
				held = min(len(data), len(*marker)-1) // may be the marker's start
			}
		}
		write(data[:len(data)-held])
		copy(buffer[:], data[len(data)-held:])
		if err != nil {
			return
		}
	}
}

// add puts text after what was printed so far.
func (o *output) add(text string) {
	if text != "" {
		_, _ = o.input.WriteString(text)
	}
}

// catchUp returns once all that was printed has been copied. It may be called once.
func (o *output) catchUp(gone <-chan struct{}) {
	marker := []byte(rand.Text())
	o.marker.Store(&marker)
	if _, err := o.input.Write(marker); err != nil {
		return
	}
	select {
	case <-o.passed:
	case <-gone: // in case a child read the pipe, and took the marker
		o.finish()
	}
}

// finish returns once the pipe is empty. No process may be left to fill it.
func (o *output) finish() {
	o.ending.Store(true)
	_ = o.pipe.SetReadDeadline(time.Now().Add(leakWait))
	o.input.Close()
	<-o.drained
}
