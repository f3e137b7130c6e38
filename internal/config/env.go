package config

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Env is a client's environment, as NAME=value pairs. The daemon does a user's
// work with it, never with its own.
type Env []string

// Get returns the value of a variable, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, pair := range slices.Backward(e) {
		if key, value, _ := strings.Cut(pair, "="); sameName(key, name) {
			return value
		}
	}
	return ""
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(names, func(name string) bool { return sameName(key, name) })
	})
}

// SkillCopies returns the folder for the writable copies of skills. It lies in the
// user's cache, where the sandbox lets commands write.
func (e Env) SkillCopies() string {
	cache := e.Get("XDG_CACHE_HOME")
	if !filepath.IsAbs(cache) {
		cache = filepath.Join(e.Home(), ".cache")
	}
	if !filepath.IsAbs(cache) {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "suna-skills")
}

// Home returns the user's home folder.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// ExpandHome replaces the ~ that starts a path with the user's home folder.
func (e Env) ExpandHome(path string) string {
	if slashed := filepath.ToSlash(path); e.Home() != "" && (slashed == "~" || strings.HasPrefix(slashed, "~/")) {
		return filepath.Join(e.Home(), path[1:])
	}
	return path
}

// Proxy returns the proxy that the usual variables choose for a request. It
// suits [http.Transport].
func (e Env) Proxy(req *http.Request) (*url.URL, error) {
	get := func(name string) string {
		return strings.TrimSpace(cmp.Or(e.Get(strings.ToLower(name)), e.Get(name)))
	}
	proxies := httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
	return proxies.ProxyFunc()(req.URL)
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
