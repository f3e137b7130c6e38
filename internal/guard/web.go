package guard

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/tool"
)

// connect judges a request to a URL.
func (j *judge) connect(e tool.Effect) {
	j.readOnly = j.readOnly && !e.Changes
	u, err := url.Parse(e.Target)
	if err != nil || u.Hostname() == "" {
		j.refuse(rankHard, Medium, i18n.English("%s is not a URL", e.Target))
		return
	}
	// Rules see the URL without tricks such as https://trusted.example@other.example.
	u.User, u.Fragment, u.RawFragment, u.Host = nil, "", "", strings.ToLower(u.Host)
	host, address := hostOf(u), u.String()
	if j.isBlocked(e.Target, address, host, strings.Replace(address, u.Hostname(), host, 1)) {
		return
	}
	if e.Changes {
		j.weigh(act{reason: i18n.English("sends data to %s", u.Host), risk: Medium, names: []string{address}, phrase: "send " + address})
		return
	}
	a := act{risk: Low, reads: true, names: []string{address}}
	origin := u.Scheme + "://" + u.Host
	switch {
	case e.Private || isPrivate(host):
		a.risk, a.reason = Medium, i18n.English("reads from %s, which is a private address", u.Host)
		a.phrase = "fetch private " + origin
	case !j.knowsHost(host):
		a.reason, a.phrase = i18n.English("reads from %s, which you have not mentioned", host), "fetch "+origin
	default:
		return
	}
	j.weigh(a)
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") }

// isPrivate knows the hosts that need no DNS to tell. For the rest the tool
// declares what it found.
func isPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsPrivate() || !ip.Unmap().IsGlobalUnicast()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// knowsHost reports whether the user named a host or let a request to it through.
func (j *judge) knowsHost(host string) bool {
	host = strings.TrimPrefix(host, "www.")
	for _, e := range j.call.Approved {
		if e.Kind != tool.Connect {
			continue
		}
		if u, err := url.Parse(e.Target); err == nil && strings.TrimPrefix(hostOf(u), "www.") == host {
			return true
		}
	}
	// The whole name must stand there: example.com is not named by example.com.cn,
	// my-example.com or an address such as me@example.com.
	named, err := regexp.Compile(`(?i)(^|[^\w.@-])(www\.)?` + regexp.QuoteMeta(host) + `\.*($|[^\w.@-])`)
	return err == nil && slices.ContainsFunc(j.call.UserWords, named.MatchString)
}
