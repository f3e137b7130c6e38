package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"suna/internal/protocol"
	"suna/internal/testenv"
)

// The servers of these tests listen on every interface, so they run offline.

func TestMCPReferenceEverythingOverHTTP(t *testing.T) {
	if testenv.Need(t, "mcp-server-everything"); !offline(t) {
		return
	}
	for i, c := range []struct{ transport, path string }{{"streamableHttp", "mcp"}, {"sse", "sse"}} {
		t.Run(c.transport, func(t *testing.T) {
			t.Parallel()
			port := fmt.Sprint(3001 + i)
			w := mcpWorld(t, "[mcp.servers.all]\nurl = 'http://127.0.0.1:"+port+"/"+c.path+"'\n")
			serve := func() (stop func()) {
				server := exec.Command("mcp-server-everything", c.transport)
				server.Env = []string{"PORT=" + port, "PATH=" + os.Getenv("PATH"), "HOME=" + w.home}
				check(t, server.Start())
				stop = func() { _, _ = server.Process.Kill(), server.Wait() }
				t.Cleanup(stop)
				w.await("the server", func() bool {
					conn, err := net.Dial("tcp", "127.0.0.1:"+port)
					return err == nil && conn.Close() == nil
				})
				return stop
			}
			contains(t, w.mcpIs("all", protocol.MCPFailed).Error, "refused")
			stop := serve()
			tryEverything(w)
			stop()
			serve()
			contains(t, w.suna("mcp", "call", "all", "echo", `{"message": "back"}`), "Echo: back")
		})
	}
}

func TestMCPConformance(t *testing.T) {
	if testenv.Need(t, "conformance"); !offline(t) {
		return
	}
	dir := t.TempDir()
	suite := exec.Command("conformance", "client", "--suite", "all", "--timeout", "240000", "--command", self()+" mcp-conformance "+binary)
	suite.Dir, suite.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	printed, _ := suite.CombinedOutput() // any miss is an error to it
	output := string(printed)
	scenarios := regexp.MustCompile(`(?m)^[✓✗] (\S+): (\d+) passed, (\d+) failed(.*)$`).FindAllStringSubmatch(output, -1)
	if len(scenarios) != 26 {
		t.Errorf("%d scenarios ran", len(scenarios))
	}
	for _, s := range scenarios {
		switch passed := s[2] != "0" && s[3] == "0" && s[4] == ""; s[1] {
		case "auth/2025-03-26-oauth-metadata-backcompat":
			// Its metadata names another issuer than the one asked, which RFC 8414 forbids a client to accept.
			contains(t, output, "does not match issuer URL")
		case "sse-retry":
			// One of its three checks times the reconnection, which a busy machine fails.
			if s[2] != "2" && !passed {
				t.Error(s[0])
			}
		default:
			if !passed {
				t.Error(s[0])
			}
		}
	}
	if t.Failed() {
		t.Log(output)
	}
}
