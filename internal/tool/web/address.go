package web

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

// resolve returns a host's addresses, and whether any is private. Behind a proxy,
// a host may well have none that this machine can find.
func (c Client) resolve(ctx context.Context, host string, proxied bool) (addresses []netip.Addr, private bool, err error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, privateAddress(ip), nil
	}
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii // as the transport will have it
	}
	lookup, limit := c.Lookup, 15*time.Second
	if lookup == nil {
		lookup = net.DefaultResolver.LookupNetIP
	}
	if proxied {
		limit = 2 * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if addresses, err = lookup(ctx, "ip", host); err != nil && proxied {
		// A name without a dot is on somebody's own network.
		return nil, !strings.Contains(strings.TrimSuffix(host, "."), ".") || privateName(host), nil
	}
	return addresses, privateName(host) || slices.ContainsFunc(addresses, privateAddress), err
}

// privateName reports whether a host is private on the face of it.
func privateName(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return privateAddress(ip)
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	last := host[strings.LastIndexByte(host, '.')+1:]
	// No top-level domain starts with a digit: this is an address in a form such as 0x7f.1.
	return last == "localhost" || last == "internal" || last == "local" || last != "" && '0' <= last[0] && last[0] <= '9'
}

func privateAddress(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // IPv4 through NAT64
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	// 198.18.0.0/15 is not here, since VPN clients give every host an address in it.
	others := []string{"0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "::/96", "64:ff9b:1::/48", "fec0::/10"}
	return ip.IsPrivate() || !ip.IsGlobalUnicast() ||
		slices.ContainsFunc(others, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

// dialAny connects to the first address that answers. Each has a short start on
// the next, so that a dead IPv6 route costs little.
func (c Client) dialAny(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	const headStart = 250 * time.Millisecond
	type attempt struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	err := errors.New("the host has no address")
	for pending := 0; pending > 0 || len(addresses) > 0; {
		var next <-chan time.Time
		if len(addresses) > 0 {
			address := net.JoinHostPort(addresses[0].String(), port)
			addresses, next = addresses[1:], time.After(headStart)
			pending++
			go func() {
				conn, err := c.Dial(ctx, "tcp", address)
				select {
				case attempts <- attempt{conn, err}:
				case <-ctx.Done():
					if conn != nil {
						conn.Close()
					}
				}
			}()
		}
		select {
		case a := <-attempts:
			if pending, err = pending-1, a.err; err == nil {
				return a.conn, nil
			}
		case <-next:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, err
}
