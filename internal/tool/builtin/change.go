package builtin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"suna/internal/sandbox"
	"suna/internal/tool"
	"suna/internal/tool/textfile"
)

// A target is a file that writefile or editfile is about to change.
type target struct {
	path, name string
	identity   string
	version    string // "" if it does not exist
	content    string
	tooLarge   bool // so content was not read
	// stale says that the model has read the file, and it has changed since.
	stale bool
}

// identity names a file the same through whichever link it is reached.
func identity(env *tool.Env, path string) string {
	if resolved, err := env.Machine.Resolve(path); err == nil {
		return resolved
	}
	return path
}

func hash(content string) string {
	sum := sha256.New()
	_, _ = io.Copy(sum, io.LimitReader(strings.NewReader(content), int64(len(content)))) // in pieces, which spares a copy
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// stamp stands in for the hash of a file that is too large to read each time.
func stamp(info fs.FileInfo) string {
	return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())
}

// load looks at a file as it is now, and keeps its content if that is wanted.
func load(env *tool.Env, path string, wantContent bool) (t target, err error) {
	file, err := env.Machine.Open(path) // first, since a distant machine then knows the rest
	t = target{path: path, name: show(env, path), identity: identity(env, path)}
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return t, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return t, err
	}
	if t.version, t.tooLarge = stamp(info), info.Size() > textfile.MaxSize; !t.tooLarge {
		var content strings.Builder
		source, sum := io.LimitReader(file, textfile.MaxSize+1), sha256.New()
		if wantContent {
			content.Grow(int(info.Size()))
			source = io.TeeReader(source, &content)
		}
		if n, err := io.Copy(sum, source); err != nil {
			return t, err
		} else if n > textfile.MaxSize {
			return t, fmt.Errorf("%s grew while it was being read", t.name)
		}
		t.content, t.version = content.String(), fmt.Sprintf("%x", sum.Sum(nil))
	}
	seen := env.Session.Seen(t.identity)
	t.stale = seen != "" && seen != t.version
	return t, nil
}

// A change is what a call makes of a target.
type change struct {
	content string
	diff    diff
	report  string // for the model
}

// prepareChange is the common part of writefile and editfile: it previews the
// change that work returns, and makes it if the file is then still the same.
// With reads, the model learns something of the file from how the call ends.
func prepareChange(env *tool.Env, name string, reads bool, work func(target) (change, error)) (tool.Action, error) {
	intent, err := pathIntent(env, name, tool.Effect{Kind: tool.Write})
	if err != nil {
		return tool.Action{}, err
	}
	path := intent.Effects[0].Target
	read := tool.Effect{Kind: tool.Read, Target: path, NamesOnly: !reads}
	if reads {
		intent.Effects = append(intent.Effects, read)
	}
	plan := func(env *tool.Env) (t target, c change, err error) {
		if t, err = load(env, path, true); err == nil {
			c, err = work(t)
		}
		return t, c, err
	}
	t, c, previewErr := plan(env)
	// A file that is out of reach or secret is left for the Guard to judge first.
	hidden := errors.Is(previewErr, fs.ErrPermission) || previewErr != nil && env.Session.Secret(t.identity)
	if previewErr != nil && !hidden {
		// Nobody need approve a change that will not be made. But why it cannot be
		// tells of the file, as the nearest text does, and that is a read.
		intent.Effects = []tool.Effect{read}
	}
	intent.Diff = c.diff.unified
	return tool.Action{Intent: intent, Run: func(_ context.Context, env *tool.Env) (out tool.Output, err error) {
		if err = previewErr; hidden {
			t, c, err = plan(env)
		}
		if err == nil {
			out, err = t.store(env, c)
		}
		return out, explain(env, err)
	}}, nil
}

// store makes a change, unless the file is no longer as it was loaded.
func (t target) store(env *tool.Env, c change) (tool.Output, error) {
	version := hash(c.content)
	if err := t.replace(env, c.content, version); err != nil {
		return tool.Output{}, err
	}
	out := tool.Output{Text: c.report, Diff: c.diff.unified, Summary: c.diff.summary}
	// An edit does not show the model what else had changed.
	if !t.stale {
		out.Seen = map[string]string{t.identity: version}
	}
	return out, nil
}

func (t target) replace(env *tool.Env, content, version string) error {
	if distant, ok := env.Machine.(sandbox.Distant); ok && version != t.version && !t.tooLarge {
		if done, err := distant.WriteIf(t.path, t.identity, t.version, strings.NewReader(content)); done || err != nil {
			return err
		}
	}
	switch now, err := load(env, t.path, false); {
	case err != nil:
		return err
	case now.version != t.version || now.identity != t.identity:
		return fmt.Errorf("%s changed while this call was waiting, so nothing was written; read it again", t.name)
	case version == t.version:
		return nil
	case t.version == "":
		if err := env.Machine.MkdirAll(join(env, t.identity, "..")); err != nil {
			return err
		}
	}
	return env.Machine.WriteFile(t.path, strings.NewReader(content), 0o666)
}

const maxDiff = 256 << 10

// A diff shows a change to the user.
type diff struct{ unified, summary string }

func (t target) diff(before, after string) diff {
	from, to := "a/"+strings.TrimPrefix(t.name, "/"), "b/"+strings.TrimPrefix(t.name, "/")
	if t.version == "" {
		from = "/dev/null"
	}
	unified, added, removed := textfile.ShortDiff(fileName(from), fileName(to), before, after)
	if len(unified) > maxDiff {
		unified = fmt.Sprintf("%s\n\\ %s more of this change is not shown\n", textfile.Clip(unified, maxDiff), size(int64(len(unified)-maxDiff)))
	}
	return diff{strings.ToValidUTF8(unified, "\ufffd"), fmt.Sprintf("+%d -%d", added, removed)}
}
