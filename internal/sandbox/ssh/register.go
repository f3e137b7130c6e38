package ssh

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"suna/internal/sandbox"
	"suna/internal/sandbox/remote"
)

// A record says which folder is an owner's sandbox.
type record struct {
	remote.Owner
	Wanted string `json:"wanted"` // what the settings asked for at the time
	Dir    string `json:"dir"`
	Made   bool   `json:"made"` // by Suna, which may therefore delete it
}

// A register is the records of one login. It lies on the machine, so that every
// client and every node of a server sees the same.
type register struct {
	machine sandbox.Machine
	dir     string
}

func registerOn(m sandbox.Machine) register {
	return register{m, path.Join(m.Info().Home, ".suna-sandboxes")}
}

func (r register) read(name string) (found record, err error) {
	file, err := r.machine.Open(path.Join(r.dir, name+".json"))
	if err != nil {
		return found, err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, 64<<10)).Decode(&found)
	return found, err
}

func (r register) write(entry record) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return r.machine.WriteFile(path.Join(r.dir, entry.Name()+".json"), bytes.NewReader(data), 0o600)
}

func (r register) all() (records []record, err error) {
	entries, err := r.machine.ReadDir(r.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			found, err := r.read(name)
			if err != nil {
				return nil, fmt.Errorf("%s/%s: %w", r.dir, entry.Name(), err)
			}
			records = append(records, found)
		}
	}
	return records, err
}

// A claim is a link to the name of the sandbox that has a folder. Only one of two
// who try at once can make it.
func (r register) claimOn(dir string) string {
	return fmt.Sprintf("%s/%x.claim", r.dir, sha256.Sum256([]byte(dir)))
}

// claim reports whether a folder is, or has now become, the named sandbox's.
func (r register) claim(dir, name string) bool {
	_ = r.machine.MkdirAll(r.dir) // writing the record will say so
	return !errors.Is(r.machine.Symlink(name, r.claimOn(dir)), fs.ErrExist) || r.holder(dir) == name
}

func (r register) holder(dir string) string {
	name, _ := r.machine.ReadLink(r.claimOn(dir))
	return name
}

func (r register) release(dir, name string) {
	if r.holder(dir) == name {
		_ = r.machine.RemoveAll(r.claimOn(dir)) // at worst the next project gets another folder
	}
}

// remove forgets a sandbox. Its folder goes too if Suna made it and no other has it.
func (r register) remove(ctx context.Context, name string) (erased bool, err error) {
	gone, err := r.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, remote.ErrNoSandbox
	} else if err != nil {
		return false, err
	}
	records, err := r.all()
	if err != nil {
		return false, err
	}
	erased = gone.Made && !slices.ContainsFunc(records, func(other record) bool { return other != gone && sandbox.Within(gone.Dir, other.Dir) })
	if erased {
		// Go's module cache is read-only, and a folder made through sudo can only be emptied.
		script := `[ -d "$dir" ] || exit 0; chmod -R u+w "$dir"; find "$dir" -mindepth 1 -delete && { rmdir "$dir" || sudo -n rmdir "$dir" || true; }`
		if _, err := sandbox.Run(ctx, r.machine, "/", "dir="+sandbox.Quote(gone.Dir)+"; "+script); err != nil {
			return false, err
		}
	}
	r.release(gone.Dir, name)
	return erased, r.machine.RemoveAll(path.Join(r.dir, name+".json"))
}
