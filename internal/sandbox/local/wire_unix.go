//go:build unix

package local

import (
	"encoding/gob"
	"net"
	"os"
	"sync"
	"syscall"
)

// The daemon sends its helper a jail, to which the answer is a report, and then
// any number of orders. Closing the connection ends the helper and its commands.

// An order with nothing but a mark kills that command.
type order struct {
	Mark mark
	Job  *job // to start; its three standard files come with the order
	Warm bool // get ready for commands
}

// A report tells the daemon about a command.
type report struct {
	Mark    mark
	Started bool
	Failure string // why it did not start
	Errno   syscall.Errno
	Exited  bool
	Code    int
	Gone    bool // none of its processes is left
}

// A wire carries values and open files between the daemon and a helper. The
// values are in gob, because JSON would change a name that is not UTF-8.
type wire struct {
	conn     *net.UnixConn
	decoder  *gob.Decoder
	received []int

	mu      sync.Mutex
	encoder *gob.Encoder
	sending []int
}

// newWire takes over one end of a socket pair.
func newWire(socket *os.File) (*wire, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	w := &wire{conn: conn.(*net.UnixConn)}
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
}

func (w *wire) send(value any, files ...*os.File) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sending = nil
	for _, file := range files {
		w.sending = append(w.sending, int(file.Fd()))
	}
	return w.encoder.Encode(value)
}

func (w *wire) Write(data []byte) (int, error) {
	if w.sending == nil {
		return w.conn.Write(data)
	}
	n, _, err := w.conn.WriteMsgUnix(data, syscall.UnixRights(w.sending...), nil)
	w.sending = nil
	if err != nil || n == len(data) {
		return n, err
	}
	rest, err := w.conn.Write(data[n:])
	return n + rest, err
}

func (w *wire) Read(data []byte) (int, error) {
	var control [128]byte
	n, size, _, _, err := w.conn.ReadMsgUnix(data, control[:])
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:size])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		w.received = append(w.received, fds...)
	}
	return n, err
}

// takeFiles returns the files that came with the order just decoded.
func (w *wire) takeFiles() []int {
	n := min(3, len(w.received))
	fds := w.received[:n:n]
	w.received = w.received[n:]
	return fds
}
