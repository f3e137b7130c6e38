package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"suna/internal/i18n"
	"suna/internal/tool"
	"suna/internal/tool/grep"
	"suna/internal/tool/walk"
)

const (
	maxMatches     = 200
	maxFoundFiles  = 500
	maxSearchBytes = 30_000
	maxContext     = 50
)

type searchInput struct {
	Pattern    string `json:"pattern,omitempty" jsonschema:"RE2 regex, per line"`
	Path       string `json:"path,omitempty"`
	Glob       string `json:"glob,omitempty" jsonschema:"e.g. *.{ts,tsx} or src/**/*.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around matches"`
}

func search() tool.Tool {
	return tool.New(tool.Def[searchInput]{
		Name:        "search",
		Description: "Search file contents, or find files by glob alone. Skips git-ignored files unless path names them.",
		Prepare:     prepareSearch,
	})
}

// A query is a call to search.
type query struct {
	searchInput
	root    string
	pattern *grep.Pattern // nil when only names are wanted
	exclude bool          // the glob began with "!"
}

func prepareSearch(_ context.Context, env *tool.Env, in searchInput) (_ tool.Action, err error) {
	switch {
	case in.Pattern == "" && in.Glob == "":
		return tool.Action{}, errors.New("give a pattern, a glob or both")
	case in.Context < 0 || in.Context > maxContext:
		return tool.Action{}, fmt.Errorf("context must be from 0 to %d", maxContext)
	}
	q := &query{searchInput: in}
	if in.Pattern != "" {
		if q.pattern, err = grep.Compile(in.Pattern, in.IgnoreCase); err != nil {
			return tool.Action{}, fmt.Errorf("the pattern is not usable (RE2 syntax; escape ( [ . * with a backslash): %.300s", err.Error())
		}
	}
	if q.Glob, q.exclude = strings.CutPrefix(filepath.ToSlash(in.Glob), "!"); !doublestar.ValidatePattern(q.Glob) {
		return tool.Action{}, fmt.Errorf("the glob %.100q is not valid", in.Glob)
	}
	if !q.exclude && (isAbs(env, q.Glob) || strings.HasPrefix(q.Glob, "~/") || strings.HasPrefix(q.Glob, "../")) {
		return tool.Action{}, errors.New("the glob must be relative; give the folder to start from as path")
	}
	intent, err := pathIntent(env, cmp.Or(in.Path, "."), tool.Effect{Kind: tool.Read, Tree: true, NamesOnly: q.pattern == nil})
	if err != nil {
		return tool.Action{}, err
	}
	q.root = intent.Effects[0].Target
	where := strings.TrimPrefix(strings.TrimSuffix(intent.Subject+"/"+in.Glob, "/"), "./")
	if intent.Subject = where; in.Pattern != "" {
		intent.Subject = strings.TrimSuffix(in.Pattern+" in "+where, " in .")
	}
	return tool.Action{Intent: intent, Run: func(ctx context.Context, env *tool.Env) (tool.Output, error) {
		found := &findings{}
		if err := q.run(ctx, env, found); err != nil {
			return tool.Output{Text: found.text.String()}, explain(env, err)
		}
		return found.output(q), nil
	}}, nil
}

// wants reports whether the glob admits a file, given its path from the root and
// as it is shown. A glob without a slash is about names, at any depth.
func (q *query) wants(e walk.Entry, shown string) bool {
	if q.Glob == "" {
		return true
	}
	matches := func(name string) bool {
		glob := strings.TrimPrefix(q.Glob, "./")
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		if q.IgnoreCase {
			glob, name = strings.ToLower(glob), strings.ToLower(name)
		}
		return doublestar.MatchUnvalidated(glob, name)
	}
	if !strings.Contains(q.Glob, "/") {
		return matches(e.Name()) != q.exclude
	}
	return (matches(e.Rel) || shown != e.Rel && matches(shown)) != q.exclude
}

func (q *query) run(ctx context.Context, env *tool.Env, found *findings) error {
	options := walkOptions(env)
	walk.Anticipate(env.Machine, q.root, options)
	info, err := env.Machine.Stat(q.root)
	if err != nil {
		return err
	}
	// Secrets are known by their real paths, but the model gets those that it used.
	root, name := identity(env, q.root), show(env, q.root)
	if !info.IsDir() {
		if q.pattern == nil {
			return fmt.Errorf("%s is not a directory", name)
		}
		// The Guard has judged this very file, secret or not.
		for _, result := range scanBatch(ctx, env.Machine, q, q.pattern.Searcher(q.Context), []candidate{{root, name}}) {
			found.add(result, q.Context)
			err = result.err
		}
		return cmp.Or(err, ctx.Err())
	}
	options.Project = identity(env, env.Dir)
	prefix := strings.TrimPrefix(strings.TrimSuffix(filepath.ToSlash(name), "/")+"/", "./")
	// files gives yield each file that the call is about, until that returns false.
	files := func(ctx context.Context, yield func(candidate) bool) error {
		return walk.Walk(ctx, env.Machine, root, options, func(e walk.Entry) error {
			switch shown := prefix + e.Rel; {
			case e.Err != nil:
				found.unlisted.add(shown + "/")
			case e.Ignored && e.IsDir():
				if e.Name() != ".git" {
					found.ignored.add(shown + "/")
				}
			case e.IsDir() || q.pattern != nil && !e.Type().IsRegular() || !q.wants(e, shown):
			case e.Ignored:
				found.ignored.add(shown)
			case q.pattern != nil && env.Session.Secret(e.Path):
				found.secret.add(shown)
			case !yield(candidate{e.Path, shown}):
				return fs.SkipAll
			}
			return nil
		})
	}
	if q.pattern == nil {
		return files(ctx, found.addName)
	}
	return scanFiles(ctx, env.Machine, q, files, found)
}

// findings are what a search has to tell.
type findings struct {
	text           strings.Builder
	matches, files int
	full           bool // there is more than fits
	unreadable     names
	// Only the walk adds to these.
	secret, ignored, unlisted names
}

func (f *findings) addName(c candidate) bool {
	if f.full = f.files == maxFoundFiles || f.text.Len() >= maxSearchBytes; !f.full {
		f.files++
		f.text.WriteString(fileName(c.shown) + "\n")
	}
	return !f.full
}

// add takes in one file's lines, as far as they fit.
func (f *findings) add(r scanned, around int) {
	if r.err != nil && !r.binary() {
		f.unreadable.add(r.shown)
	}
	name, previous := fileName(r.shown), -1
	for _, line := range r.lines {
		startsGroup := line.number != previous+1
		if f.full = f.text.Len() >= maxSearchBytes || f.matches == maxMatches && (line.matches || startsGroup); f.full {
			return
		}
		if startsGroup && around > 0 && f.text.Len() > 0 {
			f.text.WriteString("--\n")
		}
		if previous < 0 {
			f.files++
		}
		separator := '-'
		if previous = line.number; line.matches {
			separator = ':'
			f.matches++
		}
		fmt.Fprintf(&f.text, "%s%c%d%c%s\n", name, separator, line.number, separator, line.text)
	}
}

func (f *findings) output(q *query) tool.Output {
	text, summary := f.text.String(), ""
	var first string
	switch {
	case f.full && q.pattern == nil:
		first, summary = "There are more files. Narrow the glob or path.", i18n.English("over %d files", f.files)
	case f.full:
		first, summary = "There are more matches. Narrow the pattern, path or glob. Files that may hold secrets are skipped.", i18n.English("over %d matches", f.matches)
	case text == "":
		text, summary = "No matches.", i18n.English("no matches")
		first = f.ignored.note("Ignored, and searched only when given as path")
	case q.pattern == nil && f.files == 1:
		summary = i18n.English("1 file")
	case q.pattern == nil:
		summary = i18n.English("%d files", f.files)
	case f.matches == 1:
		summary = i18n.English("1 match")
	default:
		summary = i18n.English("%d matches", f.matches)
	}
	if f.full {
		// How far the walk got beyond the last result is a matter of chance.
		f.secret, f.unlisted = names{}, names{}
	}
	return tool.Output{Summary: summary, Text: withNotes(text, first,
		f.secret.note("Not searched, because they may hold secrets"), f.unlisted.note("Unreadable folders"), f.unreadable.note("Unreadable files"))}
}
