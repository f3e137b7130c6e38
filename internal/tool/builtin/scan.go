package builtin

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"suna/internal/sandbox"
	"suna/internal/tool/grep"
	"suna/internal/tool/textfile"
)

const (
	maxMatchLine = 400 // bytes shown of a line
	// Files go to the workers in batches, since most take less time than waking one.
	maxBatch = 32
	// On a distant machine, so many are sifted at once.
	distantBatch = 256
)

// A candidate is a file to search.
type candidate struct{ path, shown string }

// scanned is what one file has to show.
type scanned struct {
	shown string
	lines []shownLine
	err   error
}

func (s scanned) binary() bool { return errors.Is(s.err, textfile.ErrBinary) }

type shownLine struct {
	number  int
	text    string
	matches bool
}

// scanFiles searches files in parallel, and adds what it finds in their order, so
// that a search which is cut short is cut at the same place every time.
func scanFiles(ctx context.Context, m sandbox.Machine, q *query, files func(context.Context, func(candidate) bool) error, found *findings) error {
	type batch struct {
		files   []candidate
		results chan []scanned
	}
	workers, size, largest := min(runtime.GOMAXPROCS(0), 12), 1, maxBatch
	if _, distant := m.(sandbox.Distant); distant {
		workers, size, largest = 6, distantBatch, distantBatch // there the time goes in waiting
	}
	scanCtx, stop := context.WithCancel(ctx)
	defer stop()
	work, ordered := make(chan batch, 8*workers), make(chan batch, 8*workers)
	var running sync.WaitGroup
	var walkErr error
	running.Go(func() {
		defer close(work)
		defer close(ordered)
		var pending []candidate
		send := func() {
			b := batch{pending, make(chan []scanned, 1)}
			ordered <- b
			work <- b
			pending, size = nil, min(size+1, largest) // so that a few large files are spread out too
		}
		walkErr = files(scanCtx, func(c candidate) bool {
			if pending = append(pending, c); len(pending) == size {
				send()
			}
			return true
		})
		send()
	})
	for range workers {
		running.Go(func() {
			searcher := q.pattern.Searcher(q.Context)
			for b := range work {
				b.results <- scanBatch(scanCtx, m, q, searcher, b.files)
			}
		})
	}
	for b := range ordered {
		for _, r := range <-b.results {
			if !found.full {
				found.add(r, q.Context)
			}
		}
		if found.full {
			stop()
		}
	}
	running.Wait()
	if found.full || ctx.Err() != nil {
		return ctx.Err()
	}
	return walkErr
}

// scanBatch searches files until they have a little more than a result can hold.
func scanBatch(ctx context.Context, m sandbox.Machine, q *query, searcher *grep.Searcher, files []candidate) (results []scanned) {
	var used tally
	var keep []bool // of the next files
	for i := 0; i < len(files) && !used.full && ctx.Err() == nil; i, keep = i+1, keep[1:] {
		if len(keep) == 0 {
			keep = sift(m, q.pattern, files[i:])
		}
		if !keep[0] {
			continue
		}
		if r := scanFile(ctx, m, searcher, files[i], &used); r.lines != nil || r.err != nil {
			results = append(results, r)
		}
	}
	return results
}

// sift tells, of at least the first file, whether it is worth opening. Only a
// distant machine leaves any out.
func sift(m sandbox.Machine, pattern *grep.Pattern, files []candidate) []bool {
	if distant, ok := m.(sandbox.Distant); ok {
		paths := make([]string, len(files))
		for i, c := range files {
			paths[i] = c.path
		}
		if keep, err := distant.Sift(paths, pattern.Needles); err == nil { // else each file gets to report the error
			return keep
		}
	}
	return slices.Repeat([]bool{true}, len(files))
}

// A tally counts what has been found. It is full once a line did not fit.
type tally struct {
	matches, bytes int
	full           bool
}

func scanFile(ctx context.Context, m sandbox.Reader, searcher *grep.Searcher, c candidate, used *tally) scanned {
	result := scanned{shown: c.shown}
	file, err := m.Open(c.path)
	if err != nil {
		result.err = err
		return result
	}
	defer file.Close()
	result.err = searcher.Search(ctx, file, func(line grep.Line) bool {
		shown := shownLine{line.Number, excerpt(line), line.MatchEnd >= 0}
		result.lines = append(result.lines, shown)
		if shown.matches {
			used.matches++
		}
		used.full = used.matches > maxMatches || used.bytes >= maxSearchBytes
		used.bytes += len(c.shown) + len(shown.text)
		return !used.full
	})
	return result
}

// excerpt returns a line, or the part of a long one around its match.
func excerpt(line grep.Line) string {
	text, start := line.Text, 0
	if len(text) > maxMatchLine {
		start = max(0, min(line.MatchEnd-maxMatchLine/2, len(text)-maxMatchLine))
		for i := 1; i < utf8.UTFMax && start > 0 && !utf8.RuneStart(text[start]); i++ {
			start++
		}
	}
	part := textfile.Clip(string(text[start:min(len(text), start+maxMatchLine+1)]), maxMatchLine)
	if start+len(part) < len(text) {
		part += "…"
	}
	if start > 0 {
		part = "…" + part
	}
	return strings.ToValidUTF8(part, "\ufffd")
}
