package sandbox

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// Distant is what a Machine also offers when each operation costs a round trip.
type Distant interface {
	// Anticipate finds out at once what Stat, Lstat, ReadLink and Resolve will be asked.
	Anticipate(paths []string)
	// Survey fetches at once what a walk of so many levels will read, 0 for all, as
	// far as that can be guessed; and some small files besides, if they exist.
	Survey(root string, depth int, files []string)
	// Sift tells which files may hold one of the needles, in either case of ASCII
	// letters, and fetches their start. With no needles, that is every file that is
	// not empty. It answers for only the first paths once it has fetched enough.
	Sift(paths, needles []string) ([]bool, error)
	// Digest returns each file's SHA-256 in hex, or "" if it cannot be read.
	Digest(paths []string) ([]string, error)
	// WriteIf writes a file and makes its folder, provided that its path still
	// resolves so, and that it has this Digest or, with none, does not exist.
	WriteIf(path, resolved, digest string, content io.Reader) (done bool, err error)
}

// Anticipate saves round trips on a machine that is Distant, and otherwise does nothing.
func Anticipate(m any, paths ...string) {
	if distant, ok := m.(Distant); ok {
		distant.Anticipate(paths)
	}
}

// Network is the network as a remote Machine sees it.
type Network interface {
	Lookup(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Dial makes a TCP connection.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	Proxy(*http.Request) (*url.URL, error)
}
