package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"suna/internal/sandbox"
	"suna/internal/tool"
)

type filesystemInput struct {
	Action      string `json:"action" enum:"stat,mkdir,move,copy,remove"`
	Path        string `json:"path"`
	Destination string `json:"destination,omitempty" jsonschema:"Full new path, which must not exist"`
}

func filesystem() tool.Tool {
	return tool.New(tool.Def[filesystemInput]{
		Name:        "filesystem",
		Description: "Act on a file, or a folder and all in it.",
		Prepare:     prepareFileOperation,
	})
}

// A fileOperation is a call to filesystem.
type fileOperation struct {
	action   string
	from, to string
	tree     bool // from was declared with everything below it
}

func prepareFileOperation(_ context.Context, env *tool.Env, in filesystemInput) (_ tool.Action, err error) {
	op := fileOperation{action: in.Action}
	if op.from, err = locate(env, in.Path); err != nil {
		return tool.Action{}, err
	}
	subject := in.Action + " " + show(env, op.from)
	switch travels := in.Action == "move" || in.Action == "copy"; {
	case travels && in.Destination == "":
		return tool.Action{}, fmt.Errorf("%s needs a destination", in.Action)
	case !travels && in.Destination != "":
		return tool.Action{}, fmt.Errorf("%s takes no destination", in.Action)
	case travels:
		if op.to, err = locate(env, in.Destination); err != nil {
			return tool.Action{}, err
		}
		subject += " → " + show(env, op.to)
	}
	info, err := op.source(env)
	op.tree = err == nil && info.IsDir()
	return tool.Action{
		Intent: tool.Intent{Subject: subject, Effects: op.effects()},
		Run: func(ctx context.Context, env *tool.Env) (tool.Output, error) {
			text, err := op.run(ctx, env)
			return tool.Output{Text: text}, explain(env, err)
		},
	}, nil
}

// source describes what is acted on: for a link the link, except in a copy.
func (op fileOperation) source(env *tool.Env) (fs.FileInfo, error) {
	if op.action == "copy" {
		return env.Machine.Stat(op.from)
	}
	return env.Machine.Lstat(op.from)
}

func (op fileOperation) effects() []tool.Effect {
	reads := tool.Effect{Kind: tool.Read, Target: op.from, Tree: op.tree}
	removes := tool.Effect{Kind: tool.Write, Target: op.from, Tree: op.tree, Removes: true}
	writes := tool.Effect{Kind: tool.Write, Target: op.to, Tree: op.tree}
	switch op.action {
	case "stat":
		return []tool.Effect{{Kind: tool.Read, Target: op.from, NamesOnly: true}}
	case "mkdir":
		return []tool.Effect{{Kind: tool.Write, Target: op.from}}
	case "remove":
		return []tool.Effect{removes}
	case "copy":
		return []tool.Effect{reads, writes}
	}
	// Under another name a secret could be read freely, so moving counts as reading.
	return []tool.Effect{reads, removes, writes}
}

func (op fileOperation) run(ctx context.Context, env *tool.Env) (string, error) {
	name := show(env, op.from)
	if op.action == "mkdir" {
		if err := env.Machine.MkdirAll(op.from); err != nil {
			return "", err
		}
		return fmt.Sprintf("The folder %s is ready.", name), nil
	}
	info, err := op.source(env)
	switch {
	case err != nil:
		return "", err
	case op.action == "stat":
		return describeFile(env, op.from, info), nil
	case info.IsDir() && !op.tree:
		return "", fmt.Errorf("%s became a folder while this call was waiting, so nothing was done", name)
	case op.action == "remove":
		if err := env.Machine.RemoveAll(op.from); err != nil {
			return "", err
		}
		return fmt.Sprintf("Removed %s.", name), nil
	}
	if err := op.makeWay(env, info); err != nil {
		return "", err
	}
	if op.action == "move" {
		if err := op.move(ctx, env, info); err != nil {
			return "", err
		}
		return fmt.Sprintf("Moved %s to %s.", name, show(env, op.to)), nil
	}
	left, err := copyAll(ctx, env, identity(env, op.from), op.to, info)
	if err != nil {
		return "", err
	}
	return withNotes(fmt.Sprintf("Copied %s to %s.", name, show(env, op.to)), left.note("Not copied, being secret or special")), nil
}

func describeFile(env *tool.Env, path string, info fs.FileInfo) string {
	facts := []string{kindOf(info.Mode())}
	if info.Mode().IsRegular() {
		facts = append(facts, count(int(info.Size()), "byte"))
	} else if target, err := env.Machine.ReadLink(path); err == nil {
		facts[0] += " to " + fileName(target)
	}
	return fmt.Sprintf("%s: %s, mode %04o, modified %s", show(env, path), strings.Join(facts, ", "), info.Mode().Perm(), info.ModTime().Format(time.RFC3339))
}

// makeWay checks that nothing is at the destination, and makes its folder.
func (op fileOperation) makeWay(env *tool.Env, source fs.FileInfo) error {
	if source.IsDir() && sandbox.Within(identity(env, op.from), identity(env, op.to)) && op.from != op.to {
		return fmt.Errorf("%s cannot go into itself", show(env, op.from))
	}
	folder := join(env, op.to, "..")
	existing, err := env.Machine.Lstat(op.to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return env.Machine.MkdirAll(folder)
	case err != nil:
		return err
	case op.action == "move" && op.changesCaseOnly(env, folder):
		return nil
	case existing.IsDir():
		return fmt.Errorf("%s already exists; to put something in a folder, give its full new path", show(env, op.to))
	}
	return fmt.Errorf("%s already exists; to replace it, remove it first", show(env, op.to))
}

// changesCaseOnly reports whether the destination exists only in that it is the
// source, on a file system that ignores letter case.
func (op fileOperation) changesCaseOnly(env *tool.Env, folder string) bool {
	if !strings.EqualFold(op.from, op.to) || join(env, op.from, "..") != folder {
		return false
	}
	entries, err := env.Machine.ReadDir(folder)
	for _, e := range entries {
		if join(env, folder, e.Name()) == op.to {
			return false
		}
	}
	return err == nil
}

func (op fileOperation) move(ctx context.Context, env *tool.Env, info fs.FileInfo) error {
	if err := env.Machine.Rename(op.from, op.to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	left, err := copyAll(ctx, env, join(env, identity(env, join(env, op.from, "..")), info.Name()), op.to, info)
	if err != nil {
		return err
	}
	if left.count > 0 {
		return errors.Join(errors.New(left.note("Nothing was moved, because these secret or special files cannot be taken to another disk")), env.Machine.RemoveAll(op.to))
	}
	return env.Machine.RemoveAll(op.from)
}
