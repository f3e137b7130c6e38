package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"suna/internal/i18n"
	"suna/internal/tool"
	"suna/internal/tool/walk"
)

const (
	maxEntries   = 500
	maxListDepth = 20
)

type listInput struct {
	Path  string `json:"path"`
	Depth int    `json:"depth,omitempty" jsonschema:"Levels, default 1"`
}

func listdir() tool.Tool {
	return tool.New(tool.Def[listInput]{
		Name:        "listdir",
		Description: "List a directory.",
		Intent: func(_ context.Context, env *tool.Env, in listInput) (tool.Intent, error) {
			if in.Depth < 0 {
				return tool.Intent{}, errors.New("depth cannot be negative")
			}
			return pathIntent(env, in.Path, tool.Effect{Kind: tool.Read, NamesOnly: true, Tree: in.Depth > 1})
		},
		Run: func(ctx context.Context, env *tool.Env, in listInput) (tool.Output, error) {
			out, err := list(ctx, env, in)
			return out, explain(env, err)
		},
	})
}

func list(ctx context.Context, env *tool.Env, in listInput) (tool.Output, error) {
	root, err := locate(env, in.Path)
	if err != nil {
		return tool.Output{}, err
	}
	options := walkOptions(env)
	options.Depth = min(cmp.Or(in.Depth, 1), maxListDepth)
	walk.Anticipate(env.Machine, root, options)
	if info, err := env.Machine.Stat(root); err == nil && !info.IsDir() {
		return tool.Output{}, fmt.Errorf("%s is not a directory", show(env, root))
	}
	var entries []walk.Entry
	var note string
	// Fewer levels in full tell more than the first corner of a deep tree.
	for {
		entries = entries[:0]
		deepest := 1
		err := walk.Walk(ctx, env.Machine, root, options, func(e walk.Entry) error {
			deepest = max(deepest, 1+strings.Count(e.Rel, "/"))
			if entries = append(entries, e); len(entries) > maxEntries && options.Depth > 1 {
				return fs.SkipAll
			}
			return nil
		})
		if err != nil {
			return tool.Output{}, err
		}
		if len(entries) <= maxEntries {
			break
		}
		if options.Depth == 1 {
			note = fmt.Sprintf("The first %d of %d entries. To find others, use search with a glob.", maxEntries, len(entries))
			entries = entries[:maxEntries]
			break
		}
		options.Depth = max(deepest-1, 1)
		note = fmt.Sprintf("Listed to depth %d only, since there are over %d entries.", options.Depth, maxEntries)
	}
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(describeEntry(env, e) + "\n")
	}
	summary := i18n.English("%d entries", len(entries))
	switch len(entries) {
	case 0:
		note = "The directory is empty."
	case 1:
		summary = i18n.English("1 entry")
	}
	return tool.Output{Text: withNotes(text.String(), note), Summary: summary}, nil
}

func describeEntry(env *tool.Env, e walk.Entry) string {
	line := fileName(e.Rel)
	switch {
	case e.IsDir():
		line += "/"
	case e.Type()&fs.ModeSymlink != 0:
		target, _ := env.Machine.ReadLink(e.Path) // it is still a link if that fails
		line += " -> " + fileName(target)
	case !e.Type().IsRegular():
		line += " (" + kindOf(e.Type()) + ")"
	default:
		if info, err := e.Info(); err == nil {
			line += " (" + size(info.Size()) + ")"
		}
	}
	if e.Ignored {
		line += " (ignored)"
	}
	if e.Err != nil {
		line += " (unreadable)"
	}
	return line
}

func kindOf(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "directory"
	case mode&fs.ModeSymlink != 0:
		return "symbolic link"
	case mode&fs.ModeNamedPipe != 0:
		return "named pipe"
	case mode&fs.ModeSocket != 0:
		return "socket"
	case mode&fs.ModeDevice != 0:
		return "device"
	}
	return "special file"
}
