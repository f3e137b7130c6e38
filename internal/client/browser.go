package client

import (
	"net/url"
	"os/exec"
	"runtime"
	"strings"

	"suna/internal/config"
)

// OpenBrowser tries to show a web page. Callers also show its address, since
// there may be no browser here.
func OpenBrowser(env config.Env, address string) {
	if page, err := url.Parse(address); err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return
	}
	command := strings.Fields(env.Get("BROWSER"))
	switch {
	case len(command) > 0:
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case env.Get("DISPLAY")+env.Get("WAYLAND_DISPLAY") != "":
		command = []string{"xdg-open"}
	default:
		return
	}
	if browser := exec.Command(command[0], append(command[1:], address)...); browser.Start() == nil {
		go browser.Wait() //nolint:errcheck // the address is shown as well
	}
}
