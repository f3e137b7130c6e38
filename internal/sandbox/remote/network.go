package remote

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
)

// Lookup implements sandbox.Network.
func (m *machine) Lookup(ctx context.Context, _, host string) ([]netip.Addr, error) {
	r, err := m.conn.call(ctx, request{Op: "lookup", Host: host})
	if err != nil {
		return nil, &net.DNSError{Name: host, Err: err.Error(), UnwrapErr: err}
	}
	addresses := make([]netip.Addr, len(r.Addresses))
	for i, address := range r.Addresses {
		if addresses[i], err = netip.ParseAddr(address); err != nil {
			return nil, errGarbled
		}
	}
	return addresses, nil
}

// Proxy implements sandbox.Network.
func (m *machine) Proxy(req *http.Request) (*url.URL, error) { return m.conn.proxies.Proxy(req) }

// Dial implements sandbox.Network.
func (m *machine) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.Atoi(service)
	if err != nil {
		return nil, err
	}
	c, socket := m.conn, m.conn.numbers.Add(1)
	hangUp := func() { c.tell(request{Op: "close", Handle: socket}) }
	dialled := make(chan error, 1)
	go func() {
		_, err := c.call(context.Background(), request{Op: "dial", Handle: socket, Host: host, Port: port})
		dialled <- err
	}()
	select {
	case err = <-dialled:
	case <-ctx.Done():
		err = ctx.Err()
		go func() {
			if <-dialled == nil {
				hangUp()
			}
		}()
	}
	if err != nil {
		return nil, &net.OpError{Op: "dial " + address, Err: err}
	}
	near, far := net.Pipe()
	go func() {
		defer hangUp()
		for buffer := make([]byte, 64<<10); ; {
			n, err := far.Read(buffer)
			if err == nil {
				_, err = c.call(context.Background(), request{Op: "send", Handle: socket, Data: buffer[:n]})
			}
			if err != nil {
				return
			}
		}
	}()
	go func() {
		defer far.Close()
		for {
			r, err := c.call(context.Background(), request{Op: "receive", Handle: socket})
			if err != nil || len(r.Data) == 0 {
				return
			}
			if _, err := far.Write(r.Data); err != nil {
				return
			}
		}
	}()
	return near, nil
}
