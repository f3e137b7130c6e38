package sandbox

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// Distant is what a Machine also offers when each operation costs a round trip.
type Distant interface {
	// Anticipate finds out at once what Stat, Lstat, ReadLink and Resolve will be asked.
	Anticipate(paths []string)
	// Sift tells which files may hold one of the needles, in either case of ASCII
	// letters. With no needles, that is every file that is not empty.
	Sift(paths, needles []string) ([]bool, error)
	// Digest returns each file's SHA-256 in hex, or "" if it cannot be read.
	Digest(paths []string) ([]string, error)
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
