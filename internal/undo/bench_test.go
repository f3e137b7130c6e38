//go:build unix

package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeTree works on 50,000 files of 2 KB in 2,500 folders.
func BenchmarkLargeTree(b *testing.B) {
	f := newFixture(b, true)
	for i := range 50_000 {
		dir := filepath.Join(f.dir, fmt.Sprint(i/1000), fmt.Sprint(i/20))
		f.check(os.MkdirAll(dir, 0o755))
		f.check(os.WriteFile(filepath.Join(dir, fmt.Sprint("file", i)), []byte(strings.Repeat(fmt.Sprintf("line %10d\n", i), 128)), 0o644))
	}
	time.Sleep(time.Second / 10)
	check := func() {
		turn := f.start("s")
		f.begin(turn)()
		f.check(turn.Close())
	}
	began := time.Now()
	check()
	b.Logf("the first snapshot took %v", time.Since(began))

	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			check()
			f.store.work.Wait()
		}
	})
	b.Run("step", func(b *testing.B) {
		turn := f.start("s")
		f.begin(turn)()
		for i := 0; b.Loop(); i++ {
			end := f.begin(turn)
			f.check(os.WriteFile(filepath.Join(f.dir, "0", "0", "file0"), fmt.Append(nil, i), 0o644))
			end()
		}
		f.check(turn.Close())
	})
}
