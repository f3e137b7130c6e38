// Package team is the shared server: the daemon for many accounts, on any number
// of nodes that have nothing in common but PostgreSQL.
//
// Each member has a daemon on every node. A session is open on at most one node,
// which has its lease, and calls about it are relayed there.
package team

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"suna/internal/daemon/tenant"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/protocol/socket"
	"suna/internal/store"
)

// Options are what the operator starts a node with.
type Options struct {
	*tenant.Host
	DatabaseURL     string
	Listen          string
	TLSCert, TLSKey string
	BehindProxy     bool
	// Grace is how long a stopping node waits for its runs to finish their steps.
	Grace time.Duration
}

type server struct {
	Options
	db      *store.Postgres
	skills  tenant.Publisher
	metrics metrics
	node    atomic.Pointer[node] // nil while it cannot take clients
}

// Serve runs a node until ctx ends, and then drains it.
func Serve(ctx context.Context, options Options) (err error) {
	s := &server{Options: options}
	s.TookOver, s.Asked = s.metrics.tookOver, s.metrics.asked
	keys := s.Env.Get(store.KeyVar)
	s.Env = s.Env.Without(store.KeyVar)
	warnings, err := s.Check(strings.TrimSpace(keys) != "")
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		slog.Warn(warning)
	}
	listener, err := s.listen()
	if err != nil {
		return protocol.Usage(err)
	}
	defer listener.Close()
	if s.db, err = store.OpenPostgres(ctx, s.DatabaseURL); err != nil {
		return err
	}
	defer s.db.Close()
	defer s.Close()
	if err := s.db.UseKeys(keys); err != nil {
		return err
	}
	s.skills.Host, s.skills.DB = s.Host, s.db
	if err := s.skills.Sync(); err != nil {
		return err
	}
	n, err := s.join()
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.report)
	mux.HandleFunc("GET "+socket.Path, s.accept)
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	defer web.Close()
	go web.Serve(listener) //nolint:errcheck // it returns only when closed
	slog.Info("listening", "address", listener.Addr().String())
	s.live(ctx, n)
	return nil
}

// live starts over as a new node whenever PostgreSQL has given this one up.
func (s *server) live(ctx context.Context, n *node) {
	for {
		select {
		case <-ctx.Done():
		case <-n.dead.Done():
		}
		s.node.Store(nil)
		n.leave(s.Grace)
		for n = nil; n == nil; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(tick):
			}
			var err error
			if n, err = s.join(); err != nil {
				slog.Error("cannot reach the database", "error", err)
			}
		}
	}
}

func (s *server) listen() (net.Listener, error) {
	host, _, err := net.SplitHostPort(s.Listen)
	if err != nil {
		return nil, i18n.Errorf("--listen takes HOST:PORT: %w", err)
	}
	if s.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
		if err != nil {
			return nil, i18n.Errorf("cannot use the certificate: %w", err)
		}
		return tls.Listen("tcp", s.Listen, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	if !s.BehindProxy && !socket.Loopback(host) {
		return nil, errors.New(i18n.English("tokens would travel to %s unencrypted; give --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS", s.Listen))
	}
	return net.Listen("tcp", s.Listen)
}

func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	if s.node.Load() == nil {
		unavailable(w)
		return
	}
	fmt.Fprintln(w, "ok")
}

func unavailable(w http.ResponseWriter) {
	http.Error(w, "this node is stopping, or cannot reach its database", http.StatusServiceUnavailable)
}

func (s *server) accept(w http.ResponseWriter, r *http.Request) {
	n := s.node.Load()
	if n == nil {
		unavailable(w)
		return
	}
	token, err := s.db.Authenticate(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if errors.Is(err, store.ErrBadToken) {
		s.metrics.refused.Add(1)
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	} else if err != nil {
		slog.Error("cannot check a token", "error", err)
		unavailable(w)
		return
	}
	if conn, err := websocket.Accept(w, r, nil); err == nil {
		n.serve(token, conn)
	}
}
