package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const mb = 1_000_000

// source is some 24 MB of the Go distribution's own code.
var source = sync.OnceValue(func() []byte {
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	var all []byte
	check(fs.WalkDir(os.DirFS(root), "src", func(name string, entry fs.DirEntry, err error) error {
		if len(all) > 24*mb {
			return fs.SkipAll
		}
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".go") {
			if text := must(os.ReadFile(filepath.Join(root, name))); len(text) < 100_000 && utf8.Valid(text) && !bytes.ContainsAny(text, "\r\x00") {
				all = append(all, text...)
			}
		}
		return err
	}))
	return all
})

// code returns about so many bytes of source, in whole lines.
func code(random *rand.Rand, size int) string {
	text := source()[random.IntN(len(source())-size-mb):]
	text = text[bytes.IndexByte(text, '\n')+1:]
	return string(text[:size+bytes.IndexByte(text[size:], '\n')+1])
}

func (t *trial) random() *rand.Rand { return rand.New(rand.NewPCG(1, uint64(t.scale))) }

func write(path, content string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o644))
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// A tree is a project of files of about 2 KB, 20 to a folder, with ignore files.
// Its files are divided evenly among the folders part0 to part9.
type tree struct {
	dir   string
	files []string // relative to dir
}

// treeMark is in the last file of a tree, and in no other.
const treeMark = "retryBudgetFor"

func (t *trial) tree() *tree {
	if t.shared != nil {
		return t.shared
	}
	t.shared = &tree{dir: t.path("tree")}
	random, count := t.random(), 10_000*t.scale
	write(t.path("tree/.gitignore"), "*.o\n/build/\n*.log\n!keep.log\ncoverage*/\n")
	for i := range count {
		name := fmt.Sprintf("part%d/module%d/package%d/file%d.go", i*10/count, i/400, i/20, i)
		content := fmt.Sprintf("// File %d\n%s", i, code(random, 200+random.IntN(3600)))
		if i == count-1 {
			content += "func (q *Queue) " + treeMark + "(job int) {}\n"
		}
		write(filepath.Join(t.shared.dir, name), content)
		t.shared.files = append(t.shared.files, name)
		check(t.ctx.Err())
	}
	return t.shared
}

// logMark is the last line of a log, and like no other.
const logMark = "2026-03-09T23:59:59.999Z ERROR [billing] connection reset by peer code=E4012 order=5f3a9c1e"

// writeLog writes a service's log, and returns the number of its lines.
func writeLog(path string, random *rand.Rand, size int) (lines int) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	file := must(os.Create(path))
	out, now := bufio.NewWriterSize(file, mb), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for written := 0; written < size; lines++ {
		now = now.Add(time.Duration(random.IntN(100)) * time.Millisecond)
		written += must(fmt.Fprintf(out, "%s %s [%s] %s method=%s path=/api/v2/%s/%d status=%s took=%dms trace=%016x\n",
			now.Format("2006-01-02T15:04:05.000Z"), pick("INFO", "INFO", "INFO", "DEBUG", "WARN"), pick("gateway", "billing", "auth", "search"),
			pick("request completed", "connection accepted", "cache miss for key", "retrying after timeout", "token refreshed by client"),
			pick("GET", "GET", "POST", "PUT"), pick("users", "orders", "items", "sessions"), random.IntN(1e6),
			pick("200", "200", "201", "404", "503"), random.IntN(900), random.Uint64()))
	}
	must(fmt.Fprintln(out, logMark))
	check(out.Flush())
	check(file.Sync()) // or the disk would be busy during the measurements
	check(file.Close())
	return lines + 1
}
