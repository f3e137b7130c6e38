//go:build unix

package trigger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func cpu() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkWatches(b *testing.B) {
	for _, size := range []struct{ triggers, folders int }{{1, 19_000}, {200, 100}} {
		b.Run(fmt.Sprint(size.triggers, "-on-", size.folders, "-folders"), func(b *testing.B) {
			dir, made := b.TempDir(), 0
			grow := func(folders int) {
				for range folders {
					made++
					check(b, os.MkdirAll(filepath.Join(dir, fmt.Sprint(made%100), fmt.Sprint(made)), 0o700))
				}
			}
			grow(size.folders)
			engine, fired := watching(b)
			before := cpu()
			for i := range size.triggers {
				check(b, engine.Add(watch(i, dir, "**/*.md")))
			}
			b.ReportMetric((cpu()-before).Seconds()*1000, "cpu-ms-to-add")

			before = cpu()
			grow(500)
			check(b, os.WriteFile(filepath.Join(dir, "1", "new.md"), nil, 0o600))
			for range size.triggers {
				<-fired
			}
			b.ReportMetric((cpu()-before).Seconds()*1000, "cpu-ms-for-500-more")
		})
	}
}
