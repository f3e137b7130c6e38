package builtin

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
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
	// On a distant machine, so many are sifted at once, and so many fetched ahead.
	distantBatch, fetchAhead = 256, 24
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
	distant, _ := m.(sandbox.Distant)
	if distant != nil {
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
				if distant != nil {
					b.results <- scanDistant(scanCtx, m, distant, q.pattern, searcher, b.files)
				} else {
					b.results <- scanBatch(scanCtx, m, searcher, b.files)
				}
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

// An opener is the part of a machine that a scan needs.
type opener interface {
	Open(path string) (fs.File, error)
}

// scanDistant has the machine leave out the files that cannot match, and fetches
// the rest several at a time.
func scanDistant(ctx context.Context, m opener, distant sandbox.Distant, pattern *grep.Pattern, searcher *grep.Searcher, files []candidate) []scanned {
	if len(files) == 0 || ctx.Err() != nil {
		return nil
	}
	paths := make([]string, len(files))
	for i, c := range files {
		paths[i] = c.path
	}
	keep, err := distant.Sift(paths, pattern.Needles)
	ahead := &openAhead{opener: m}
	for i, c := range files {
		if err != nil || keep[i] { // after an error, each file gets to report it
			ahead.files = append(ahead.files, c)
		}
	}
	return scanBatch(ctx, ahead, searcher, ahead.files)
}

// openAhead opens files, which must be asked for in order, before their turn. A
// distant machine's files need no closing.
type openAhead struct {
	opener
	files   []candidate
	opening []func() (fs.File, error)
}

func (o *openAhead) Open(string) (fs.File, error) {
	for ; len(o.files) > 0 && len(o.opening) < fetchAhead; o.files = o.files[1:] {
		path := o.files[0].path
		open := sync.OnceValues(func() (fs.File, error) { return o.opener.Open(path) })
		o.opening = append(o.opening, open)
		go func() { _, _ = open() }()
	}
	next := o.opening[0]
	o.opening = o.opening[1:]
	return next()
}

// scanBatch searches files until they have a little more than a result can hold.
func scanBatch(ctx context.Context, m opener, searcher *grep.Searcher, files []candidate) (results []scanned) {
	var used tally
	for i := 0; i < len(files) && !used.full && ctx.Err() == nil; i++ {
		if r := scanFile(ctx, m, searcher, files[i], &used); r.lines != nil || r.err != nil {
			results = append(results, r)
		}
	}
	return results
}

// A tally counts what has been found. It is full once a line did not fit.
type tally struct {
	matches, bytes int
	full           bool
}

func scanFile(ctx context.Context, m opener, searcher *grep.Searcher, c candidate, used *tally) scanned {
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
