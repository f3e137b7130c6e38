package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"suna/internal/config"
	"suna/internal/tool"
)

// No address here is ever contacted: this is the classification alone.
func TestPrivateHosts(t *testing.T) {
	for host := range strings.FieldsSeq(`localhost LOCALHOST. a.localhost db.internal printer.local 127.0.0.2 10.1.2.3 172.16.0.1 192.168.0.1
		169.254.1.1 100.100.1.1 0.0.0.0 0.1.2.3 224.0.0.1 :: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2130706433 0x7f.1`) {
		if !privateName(host) {
			t.Errorf("%s should be private", host)
		}
	}
	for host := range strings.FieldsSeq(`example.com localhost.example.com 1.example.com 203.0.113.1 172.32.0.1 2001:db8::1 64:ff9b::cb00:7101`) {
		if privateName(host) {
			t.Errorf("%s should be public", host)
		}
	}
}

// client resolves every name to the loopback address, where the tests' servers are.
func client(declared *[]tool.Effect, verdict error) Client {
	return Client{
		Declare: func(_ context.Context, effects ...tool.Effect) error {
			*declared = append(*declared, effects...)
			return verdict
		},
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
		Lookup: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		},
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestANameWithAPrivateAddressIsDeclaredFirst(t *testing.T) {
	var hits atomic.Int32
	address := strings.Replace(serve(t, func(http.ResponseWriter, *http.Request) { hits.Add(1) }), "127.0.0.1", "innocent.test", 1)
	request, _ := NewRequest("", address, nil, "")
	if request.Effect().Private {
		t.Fatal("the name alone should not look private")
	}
	for wantHits, verdict := range []error{errors.New("no"), nil} {
		var declared []tool.Effect
		_, err := client(&declared, verdict).Do(t.Context(), request)
		if !errors.Is(err, verdict) || int(hits.Load()) != wantHits || len(declared) != 1 || !declared[0].Private {
			t.Errorf("with the verdict %v: %v, %d requests, %+v", verdict, err, hits.Load(), declared)
		}
	}
}

func TestRedirects(t *testing.T) {
	var hits atomic.Int32
	echo := func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s body=%s key=%s", r.Method, body, r.Header.Get("X-Key"))
	}
	other := serve(t, echo)
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var code int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &code); err != nil {
			echo(w, r)
			return
		}
		http.Redirect(w, r, r.URL.Query().Get("to"), code)
	})
	do := func(path string, verdict error) (string, []tool.Effect) {
		var declared []tool.Effect
		request, _ := NewRequest("put", first+path, map[string]string{"x-key": "k"}, "b")
		res, err := client(&declared, verdict).Do(t.Context(), request)
		if err != nil {
			return err.Error(), declared
		}
		return string(res.Body), declared
	}
	if got, _ := do("/307?to="+other, errors.New("no")); !strings.Contains(got, "was not followed") || hits.Load() != 0 {
		t.Errorf("a refused redirect gave %q", got)
	}
	for path, want := range map[string]string{
		"/307?to=/echo":    "PUT body=b key=k",
		"/307?to=" + other: "PUT body=b key=",
		"/303?to=" + other: "GET body= key=",
	} {
		if got, declared := do(path, nil); got != want || len(declared) != 1 || declared[0].Changes != strings.HasPrefix(want, "PUT") {
			t.Errorf("%s: got %q and %+v", path, got, declared)
		}
	}
	if got, _ := do("/302?to=file:///x", nil); !strings.Contains(got, "not an http") {
		t.Error(got)
	}
	loop, _ := NewRequest("", serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) }), nil, "")
	if _, err := client(new([]tool.Effect), nil).Do(t.Context(), loop); err == nil || !strings.Contains(err.Error(), "10 redirects") {
		t.Error(err)
	}
}

func TestProxy(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "asked for ", r.URL) })
	for address, private := range map[string]bool{"http://far.test/": false, "http://intranet/": true} {
		var declared []tool.Effect
		c := client(&declared, nil)
		c.Proxy = config.Env{"HTTP_PROXY=" + proxy}.Proxy
		c.Lookup = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no such host") }
		request, _ := NewRequest("", address, nil, "")
		if res, err := c.Do(t.Context(), request); err != nil || string(res.Body) != "asked for "+address || (declared != nil) != private {
			t.Errorf("%s: %v, having declared %+v", address, err, declared)
		}
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct {
		method, header, body string
		changes              bool
	}{{"", "Accept", "", false}, {"head", "Accept", "", false}, {"DELETE", "Accept", "", true}, {"GET", "Accept", "x", true}, {"GET", "X-HTTP-Method-Override", "", true}} {
		request, err := NewRequest(c.method, "https://example.test", map[string]string{c.header: "x"}, c.body)
		if err != nil || request.Effect().Changes != c.changes {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestText(t *testing.T) {
	page, _ := url.Parse("https://example.test/docs/page")
	for _, c := range []struct{ kind, body, want string }{
		{"text/html", `<title>T</title><script>x()</script><h1>Hi</h1><a href="next">on</a><svg><text>no</text></svg>`, "Title: T\n\n# Hi\n\n[on](https://example.test/docs/next)"},
		{"text/html", `<p>a<img src="data:image/png;base64,AAAA"></p>`, "a"},
		{"text/html", "<meta charset=gbk><p>\xc4\xe3\xba\xc3", "你好"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"application/json", strings.Repeat(" ", 2000) + "你好", strings.Repeat(" ", 2000) + "你好"},
		{"text/plain", "\x1b[31mred\r\n", "red\n"},
		{"text/html", strings.Repeat("<div>", 5000) + "deep", "deep"},
	} {
		res := &Response{URL: page, Header: http.Header{"Content-Type": {c.kind}}, Body: []byte(c.body)}
		if got, ok := res.Text(t.Context()); !ok || got != c.want && (c.want != "deep" || !strings.HasSuffix(got, "deep")) {
			t.Errorf("%.60q: got %.200q", c.body, got)
		}
	}
	if _, ok := (&Response{Body: []byte("\x89PNG\r\n\x1a\n\x00")}).Text(t.Context()); ok {
		t.Error("an image was taken for text")
	}
}
