// Package transfer copies files between a project and its remote workspace. It
// sends only what differs, deletes nothing, and overwrites no change that the
// other side has not had.
package transfer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/tool/walk"
)

// A Side is one end of a transfer. Names are relative, with forward slashes.
type Side interface {
	Find(ctx context.Context, roots []string) ([]string, error)
	Describe(ctx context.Context, names []string) ([]protocol.FileState, error)
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Put changes nothing if content fails.
	Put(ctx context.Context, name string, file, old protocol.FileState, content io.Reader) error
}

// Common maps each name to the version that both sides last had. It tells which
// side has changed a file since.
type Common map[string]string

func version(s protocol.FileState) string {
	if s.Link != "" {
		return "link " + s.Link
	}
	return s.Hash
}

// sameKind reports whether both are programs or neither is, where that can be known.
func sameKind(a, b protocol.FileState) bool {
	return runtime.GOOS == "windows" || a.Mode&0o100 == b.Mode&0o100
}

// A Transfer is one push or pull.
type Transfer struct {
	From, To Side
	Common   Common // Run brings it up to date
	// Untrusted says that From is where the model works.
	Untrusted     bool
	Force, DryRun bool
}

// An Outcome is what became of the files.
type Outcome struct {
	Copied    []string `json:"copied"`
	Unchanged int      `json:"unchanged"`
	// Newer have changed at the destination only, and Deleted are gone from the source.
	Newer   []string  `json:"newer,omitempty"`
	Deleted []string  `json:"deleted,omitempty"`
	Failed  []Failure `json:"failed,omitempty"`
}

// A Failure is a file that should have been copied and was not.
type Failure struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// parallel is how many files are under way at once, since the time goes in waiting.
const parallel = 48

// Run copies what is at or below the roots.
func (t Transfer) Run(ctx context.Context, roots []string) (Outcome, error) {
	out := Outcome{Copied: []string{}}
	found, err := t.From.Find(ctx, roots)
	if err != nil {
		return out, err
	}
	slices.Sort(found)
	var names []string
	for _, name := range slices.Compact(slices.Clone(found)) {
		if reason := t.objection(name, roots); reason != "" {
			out.Failed = append(out.Failed, Failure{name, reason})
		} else {
			names = append(names, name)
		}
	}
	for name := range t.Common {
		if _, listed := slices.BinarySearch(found, name); !listed && below(roots, name) && t.objection(name, roots) == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for batch := range slices.Chunk(names, protocol.MaxDescribed) {
		if err := t.copyBatch(ctx, batch, &out); err != nil {
			return out, err
		}
	}
	return out, nil
}

func below(roots []string, name string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return root == "." || strings.HasPrefix(name+"/", root+"/") })
}

func (t Transfer) objection(name string, roots []string) string {
	if _, err := filepath.Localize(name); err != nil || strings.ContainsRune(name, '\ufffd') || !below(roots, name) {
		return i18n.English("its name cannot be used on both sides")
	}
	for part := range strings.SplitSeq(name, "/") {
		// Its hooks and settings would run here. Some file systems overlook case,
		// invisible characters and what a name ends in.
		visible := strings.FieldsFunc(part, func(r rune) bool { return unicode.Is(unicode.Cf, r) })
		part = strings.ToLower(strings.TrimRight(strings.Join(visible, ""), ". "))
		if t.Untrusted && (walk.IsHistory(part) || part == "git~1") {
			return i18n.English("a repository's own files are never pulled")
		}
	}
	return ""
}

func (t Transfer) copyBatch(ctx context.Context, names []string, out *Outcome) error {
	var files, olds []protocol.FileState
	var describing errgroup.Group
	describing.Go(func() (err error) { files, err = t.From.Describe(ctx, names); return err })
	describing.Go(func() (err error) { olds, err = t.To.Describe(ctx, names); return err })
	if err := describing.Wait(); err != nil {
		return err
	}
	var copying errgroup.Group
	copying.SetLimit(parallel)
	var links []int
	copied, errs := make([]bool, len(names)), make([]error, len(names))
	for i, name := range names {
		file, old, common := files[i], olds[i], t.Common[name]
		switch {
		case file.Obstacle != "" || old.Obstacle != "":
			errs[i] = errors.New(cmp.Or(file.Obstacle, old.Obstacle))
		case version(file) == "" && version(old) == "":
			delete(t.Common, name)
		case version(file) == "":
			out.Deleted = append(out.Deleted, name)
		case version(file) == version(old) && sameKind(file, old):
			t.Common[name] = version(file)
			out.Unchanged++
		case t.Force, version(old) == "", version(old) == common, version(old) == version(file):
			if copied[i] = true; !t.DryRun && t.Untrusted && file.Link != "" {
				links = append(links, i)
			} else if !t.DryRun {
				copying.Go(func() error { errs[i] = t.copy(ctx, name, file, old); return nil })
			}
		case version(file) == common:
			out.Newer = append(out.Newer, name)
		default:
			errs[i] = errors.New(i18n.English("both sides have changed it; --force overwrites it"))
		}
	}
	_ = copying.Wait() // each file has its own error
	for _, i := range links {
		errs[i] = t.link(ctx, names[i], files[i], olds[i])
	}
	for i, name := range names {
		if errs[i] != nil {
			out.Failed = append(out.Failed, Failure{name, errs[i].Error()})
		} else if copied[i] {
			out.Copied, t.Common[name] = append(out.Copied, name), version(files[i])
		}
	}
	return ctx.Err()
}

// link makes a link after the files, and after a second look: a side that lists
// both a link and something below it must not get that written through the link.
func (t Transfer) link(ctx context.Context, name string, file, old protocol.FileState) error {
	now, err := t.To.Describe(ctx, []string{name})
	if err == nil && now[0] != old {
		err = errors.New(cmp.Or(now[0].Obstacle, i18n.English("it changed while it was being copied")))
	}
	if err != nil {
		return err
	}
	return t.copy(ctx, name, file, old)
}

func (t Transfer) copy(ctx context.Context, name string, file, old protocol.FileState) error {
	if file.Link != "" {
		return t.To.Put(ctx, name, file, old, strings.NewReader(""))
	}
	content, err := t.From.Open(ctx, name)
	if err != nil {
		return err
	}
	defer content.Close()
	return t.To.Put(ctx, name, file, old, &verified{content, sha256.New(), file.Hash})
}

// verified fails at its end unless what it read has a hash.
type verified struct {
	io.Reader
	sum  hash.Hash
	want string
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.Reader.Read(p)
	if v.sum.Write(p[:n]); errors.Is(err, io.EOF) && fmt.Sprintf("%x", v.sum.Sum(nil)) != v.want {
		err = errors.New(i18n.English("it changed while it was being copied"))
	}
	return n, err
}
