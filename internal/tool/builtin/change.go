package builtin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"suna/internal/tool"
	"suna/internal/tool/textfile"
)

// A target is a file that writefile or editfile is about to change.
type target struct {
	path, name string
	identity   string
	version    string // "" if it does not exist
	content    []byte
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

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// stamp stands in for the hash of a file that is too large to read each time.
func stamp(info fs.FileInfo) string {
	return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())
}

func load(env *tool.Env, path string) (t target, err error) {
	t = target{path: path, name: show(env, path), identity: identity(env, path)}
	file, err := env.Machine.Open(path)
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
	if t.tooLarge = info.Size() > textfile.MaxSize; t.tooLarge {
		t.version = stamp(info)
	} else if t.content, err = io.ReadAll(io.LimitReader(file, textfile.MaxSize+1)); err != nil {
		return t, err
	} else if len(t.content) > textfile.MaxSize {
		return t, fmt.Errorf("%s grew while it was being read", t.name)
	} else {
		t.version = hash(t.content)
	}
	seen := env.Session.Seen(t.identity)
	t.stale = seen != "" && seen != t.version
	return t, nil
}

// A change is what a call makes of a target.
type change struct {
	content []byte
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
	before, err := load(env, path)
	var preview change
	if err == nil {
		preview, err = work(before)
	}
	// A file that is out of reach or secret is left for the Guard to judge first.
	previewed := err == nil
	if !previewed && !errors.Is(err, fs.ErrPermission) && !env.Session.Secret(before.identity) {
		// Nobody need approve a change that will not be made. But why it cannot be
		// tells of the file, as the nearest text does, and that is a read.
		intent.Effects = []tool.Effect{read}
		return tool.Action{Intent: intent, Run: func(context.Context, *tool.Env) (tool.Output, error) {
			return tool.Output{}, explain(env, err)
		}}, nil
	}
	intent.Diff = preview.diff.unified
	return tool.Action{Intent: intent, Run: func(_ context.Context, env *tool.Env) (tool.Output, error) {
		now, err := load(env, path)
		c := preview
		switch {
		case err != nil:
		case !previewed:
			c, err = work(now)
		case now.version != before.version || now.identity != before.identity:
			err = fmt.Errorf("%s changed while this call was waiting, so nothing was written; read it again", now.name)
		}
		if err == nil && (now.version == "" || now.tooLarge || !bytes.Equal(now.content, c.content)) {
			err = store(env, now, c.content)
		}
		if err != nil {
			return tool.Output{}, explain(env, err)
		}
		out := tool.Output{Text: c.report, Diff: c.diff.unified, Summary: c.diff.summary}
		// An edit does not show the model what else had changed.
		if !now.stale {
			out.Seen = map[string]string{now.identity: hash(c.content)}
		}
		return out, nil
	}}, nil
}

func store(env *tool.Env, t target, content []byte) error {
	if t.version == "" {
		if err := env.Machine.MkdirAll(join(env, t.identity, "..")); err != nil {
			return err
		}
	}
	return env.Machine.WriteFile(t.path, bytes.NewReader(content), 0o666)
}
