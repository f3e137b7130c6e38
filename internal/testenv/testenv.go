// Package testenv lets tests say what they need from the machine.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program, or ends the test through Lacks.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacks(t, program)
	}
	return path
}

// Lacks skips the test for want of something. With SUNA_TEST_STRICT set, as in
// CI, it fails the test, so that no test is skipped there unnoticed.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("SUNA_TEST_STRICT") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
