package config

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"suna/internal/i18n"
)

// ParseURL reads a server's address as people type it. Without a scheme it is
// https, or http on this machine. Errors do not quote it, since what was put in
// its place may be a key.
func ParseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil, u.Hostname() == "", u.Scheme != "http" && u.Scheme != "https",
		bare && !strings.ContainsAny(u.Host, ".:") && !IsLoopback(u.Host):
		return nil, i18n.Errorf("must be an address such as https://api.example.com/v1")
	case u.User != nil, slices.ContainsFunc([]string{"key", "api_key", "api-key", "apikey", "token"}, u.Query().Has):
		return nil, i18n.Errorf("must not hold a password or key; the key belongs in credentials.toml")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	if bare && IsLoopback(u.Hostname()) {
		u.Scheme = "http"
	}
	return u, nil
}

// IsLoopback reports whether a host name means this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
