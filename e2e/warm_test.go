//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"suna/internal/llm/llmtest"
)

// BenchmarkMCPWarmRun times `suna run` with no servers and with some by turns,
// and reports the medians.
func BenchmarkMCPWarmRun(b *testing.B) {
	var several string
	for i := range 50 {
		several += quirky(fmt.Sprint("s", i))
	}
	names := []string{"none", "1x510", "50x10", "1x510+1000skills"}
	var worlds []*world
	for _, settings := range []string{"", quirky("shop", "many"), several, quirky("shop", "many")} {
		w := mcpWorld(b, settings)
		for i := range 60 {
			w.setenv(fmt.Sprintf("VARIABLE_%d=%s", i, w.home))
		}
		w.plays(func(llmtest.Request) llmtest.Step { return text("hello") })
		w.suna("mcp", "list")
		worlds = append(worlds, w)
	}
	crowded := worlds[len(worlds)-1]
	for i := range 1000 {
		script := filepath.Join(crowded.ownSkill(fmt.Sprint("task-", i), fmt.Sprint("Automates task ", i, strings.Repeat(", and more of the same", 8)), "Do it."), "run.sh")
		crowded.write(script, "echo 1")
	}
	crowded.suna("skills", "enable", "--all", "--yes")
	times := make([][]time.Duration, len(worlds))
	for b.Loop() {
		for i, w := range worlds {
			began := time.Now()
			w.suna("run", "hi")
			times[i] = append(times[i], time.Since(began))
		}
	}
	for i, name := range names {
		slices.Sort(times[i])
		b.ReportMetric(times[i][len(times[i])/2].Seconds()*1000, name+"-ms")
		b.ReportMetric(float64(len(worlds[i].lastRequest().Body)), name+"-bytes")
	}
}
