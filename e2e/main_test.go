// Package e2e tests the real binary, with a scripted model and everything else real.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	playPart()
	os.Exit(buildAndRun(m))
}

// rerunVar hands the binary to a test that is run again in a process of its own.
const rerunVar = "SUNA_TEST_BINARY"

func buildAndRun(m *testing.M) int {
	if binary = os.Getenv(rerunVar); binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "suna-bin")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	_ = os.Chmod(dir, 0o755) // some tests run it as another user
	if binary = filepath.Join(dir, "suna"); runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.Command("go", "build", fmt.Sprint("-race=", racing()), "-ldflags=-s -w", "-o", binary, "..")
	if !racing() {
		build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released
	}
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", output, err)
		return 1
	}
	return m.Run()
}

func racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// The test cache knows only of files that a test opens, and this one's real
// input is the source of the binary.
func TestResultsAreCachedOnlyForTheSameSource(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../internal", func(path string, _ os.DirEntry, err error) error {
		if files++; err == nil {
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("found %d source files: %v", files, err)
	}
}
