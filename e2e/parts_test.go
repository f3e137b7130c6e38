package e2e

import (
	"fmt"
	"net/http"
	"os"
)

// playPart lets the test binary stand in for the other programs that a test
// needs, chosen by its first argument. It returns if there is no such argument.
func playPart() {
	if len(os.Args) < 3 {
		return
	}
	var err error
	switch os.Args[1] {
	case "mcp-server":
		serveQuirkyMCP(os.Args[2:])
	case "mcp-conformance":
		err = driveConformance(os.Args[2], os.Args[len(os.Args)-1])
	case "browser":
		var page *http.Response
		if page, err = http.Get(os.Args[2]); err == nil {
			err = page.Body.Close()
		}
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func self() string {
	path, _ := os.Executable() // a wrong one fails the test that runs it
	return path
}
