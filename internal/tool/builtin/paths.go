package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"suna/internal/sandbox"
	"suna/internal/tool"
	"suna/internal/tool/walk"
)

// locate makes a path from the model absolute and clean.
func locate(env *tool.Env, name string) (string, error) {
	const maxPath = 4096
	switch {
	case strings.TrimSpace(name) == "":
		return "", errors.New(`the path is empty; the working directory is "."`)
	case len(name) > maxPath || strings.ContainsRune(name, 0):
		return "", fmt.Errorf("%.80q is not a path", name)
	}
	info := env.Machine.Info()
	if slashed := filepath.ToSlash(name); slashed == "~" || strings.HasPrefix(slashed, "~/") {
		if info.Home == "" {
			return "", errors.New("~ stands for nothing, because the home folder is not known")
		}
		name = info.Home + name[1:]
	}
	switch {
	case isAbs(env, name):
		return join(env, name), nil
	case info.OS == "windows" && strings.HasPrefix(filepath.ToSlash(name), "/"):
		return join(env, filepath.VolumeName(env.Dir)+name), nil
	}
	return join(env, env.Dir, name), nil
}

// foreign reports whether paths are those of a Unix machine used from Windows.
func foreign(env *tool.Env) bool {
	return runtime.GOOS == "windows" && env.Machine.Info().OS != "windows"
}

func isAbs(env *tool.Env, name string) bool {
	return filepath.IsAbs(name) || foreign(env) && path.IsAbs(name)
}

func join(env *tool.Env, parts ...string) string {
	if foreign(env) {
		return path.Join(parts...)
	}
	return filepath.Join(parts...)
}

// show writes a path as briefly as it can be given back.
func show(env *tool.Env, abs string) string {
	if sandbox.Within(env.Dir, abs) {
		if rel, err := filepath.Rel(env.Dir, abs); err == nil {
			return filepath.ToSlash(rel)
		}
	}
	return abs
}

// pathIntent is the intent of a call with one effect on one path.
func pathIntent(env *tool.Env, name string, effect tool.Effect) (intent tool.Intent, err error) {
	if effect.Target, err = locate(env, name); err != nil {
		return intent, err
	}
	return tool.Intent{Subject: show(env, effect.Target), Effects: []tool.Effect{effect}}, nil
}

// explain words a file error for the model.
func explain(env *tool.Env, err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", show(env, failure.Path))
	}
	return fmt.Errorf("%s: %w", show(env, failure.Path), failure.Err)
}

// walkOptions have a walk leave out what git would, for the machine's user.
func walkOptions(env *tool.Env) walk.Options {
	info := env.Machine.Info()
	options := walk.Options{Project: env.Dir, User: walk.User{Home: info.Home}}
	if !info.Remote {
		options.User.ConfigHome = env.Vars.Get("XDG_CONFIG_HOME")
	}
	return options
}
