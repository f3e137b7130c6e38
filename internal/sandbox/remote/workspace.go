package remote

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"suna/internal/i18n"
	"suna/internal/sandbox"
)

// DefaultDir is the workspace unless the settings name another.
const DefaultDir = "/workspace"

// prepare makes $dir usable if it can. Only a folder that is missing, or is root's
// and empty, is taken over through sudo: any other is somebody's.
const prepare = `
state=found; [ -e "$dir" ] || state=made
usable() { [ -d "$dir" ] && [ -w "$dir" ] && [ -x "$dir" ]; }
mkdir -p "$dir" 2>/dev/null
if ! usable && { [ ! -e "$dir" ] || [ -n "$(find "$dir" -maxdepth 0 -type d -empty -user 0 2>/dev/null)" ]; }; then
	{ sudo -n mkdir -p "$dir" && sudo -n chown "$(id -u):$(id -g)" "$dir"; } >/dev/null 2>&1
fi
if usable; then echo "$state"; else echo unusable; fi
`

// Prepare creates a folder if it is missing. It reports whether the user can work
// in it, and whether it is new.
func (c *Conn) Prepare(ctx context.Context, dir string) (usable, made bool, err error) {
	out, err := sandbox.Run(ctx, c.Machine(ctx), "/", "dir="+sandbox.Quote(c.Expand(dir))+prepare)
	made = strings.HasSuffix(out, "made\n")
	return made || strings.HasSuffix(out, "found\n"), made, err
}

// Expand makes a path absolute that starts with ~ or is relative to the home folder.
func (c *Conn) Expand(dir string) string {
	if path.IsAbs(dir) {
		return path.Clean(dir)
	}
	return path.Join(c.info.Home, strings.TrimPrefix(dir, "~"))
}

// Use makes dir the workspace, where wanted is what the settings ask for. It must
// be called before the connection is shared.
func (c *Conn) Use(dir, wanted string) {
	if c.info.Dir = c.Expand(dir); c.info.Dir != c.Expand(wanted) {
		c.info.InsteadOf = c.Expand(wanted)
	}
	c.tell(request{Op: "settle", Path: raw(c.info.Dir)})
}

// Settle makes dir the workspace, or else a folder in the home folder. It is for
// a machine that has only one, and it closes the connection if it fails.
func (c *Conn) Settle(ctx context.Context, dir string) (*Conn, error) {
	candidates := []string{dir, "~/workspace", path.Join(c.info.Temp, "workspace")}
	for _, candidate := range candidates {
		if usable, _, err := c.Prepare(ctx, candidate); err != nil {
			c.Close()
			return nil, fmt.Errorf("%s: %w", candidate, err)
		} else if usable {
			c.Use(candidate, dir)
			return c, nil
		}
	}
	c.Close()
	return nil, NoWorkspace(candidates)
}

// NoWorkspace is the error for a machine on which none of some folders is usable.
func NoWorkspace(tried []string) error {
	return errors.New(i18n.English("the remote user can write in none of %s", strings.Join(tried, ", ")))
}
