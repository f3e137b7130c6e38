package sandbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// A File is a regular file to deliver.
type File struct {
	Path string // below its folder, with forward slashes
	Mode fs.FileMode
	Data []byte
}

// SkillsFolder is where in a remote workspace skills are delivered.
const SkillsFolder = ".skills"

// hashFile says what a delivered folder holds.
const hashFile = ".suna-hash"

// Deliver puts a skill's files in WORKSPACE/.skills/NAME on a remote machine, and
// returns that folder. They go in one upload, and the folder is never seen half
// filled. If it has these files already it is left alone, along with whatever the
// skill has built in it.
func Deliver(ctx context.Context, m Machine, name string, files []File) (dir string, uploaded bool, err error) {
	if m.Info().Dir == "" {
		return "", false, errors.New("only a remote machine takes deliveries")
	} else if !fs.ValidPath(name) || strings.HasPrefix(name, ".") || strings.ContainsAny(name, `/\`) {
		return "", false, fmt.Errorf("%q cannot name a folder", name)
	}
	files = slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	sum := sha256.New()
	for _, f := range files {
		if !fs.ValidPath(f.Path) || f.Path == "." {
			return "", false, fmt.Errorf("%q is not a path inside the folder", f.Path)
		}
		fmt.Fprintf(sum, "%q %o %x\n", f.Path, f.Mode.Perm(), sha256.Sum256(f.Data))
	}
	hash := fmt.Appendf(nil, "%x\n", sum.Sum(nil))
	dir = path.Join(m.Info().Dir, SkillsFolder, name)
	if holds(m, dir, hash) {
		return dir, false, nil
	}
	return dir, true, install(ctx, m, dir, append(files, File{hashFile, 0o644, hash}), hash)
}

func holds(m Machine, dir string, hash []byte) bool {
	file, err := m.Open(path.Join(dir, hashFile))
	if err != nil {
		return false
	}
	defer file.Close()
	found, _ := io.ReadAll(io.LimitReader(file, 100))
	return bytes.Equal(found, hash)
}

// unpack fills $new from $archive, and moves aside a $dir that holds something
// else. The files become the user's, whoever the archive says they belong to.
const unpack = `
trap 'rm -f "$archive"' EXIT
mkdir -p "$new" && tar -xzpof "$archive" -C "$new" || exit
[ -e "${dir%/*}/.gitignore" ] || echo '*' >"${dir%/*}/.gitignore"
if [ -e "$dir" ] && [ "$(cat "$dir/` + hashFile + `" 2>/dev/null)" != "$(cat "$new/` + hashFile + `")" ]; then
	mv "$dir" "$new.old" && chmod -R u+w "$new.old" && rm -rf "$new.old"
fi
true
`

func install(ctx context.Context, m Machine, dir string, files []File, hash []byte) error {
	token := strings.ToLower(rand.Text()[:12])
	archive, staged := path.Join(m.Info().Temp, "suna-"+token+".tgz"), path.Join(path.Dir(dir), "."+token)
	data, err := pack(files)
	if err != nil {
		return err
	}
	if err := m.WriteFile(archive, bytes.NewReader(data), 0o600); err != nil {
		return err
	}
	_, err = Run(ctx, m, m.Info().Dir, fmt.Sprintf("archive=%s new=%s dir=%s%s", Quote(archive), Quote(staged), Quote(dir), unpack))
	if err == nil {
		err = m.Rename(staged, dir)
	}
	if err != nil {
		_ = m.RemoveAll(staged) // the first error is the one to tell
		if holds(m, dir, hash) {
			return nil // another session got there first
		}
	}
	return err
}

func pack(files []File) ([]byte, error) {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	// A clock that is a little behind would have tar warn of files from the future.
	modified := time.Now().Add(-time.Hour)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.Path, Mode: int64(f.Mode.Perm()), Size: int64(len(f.Data)), ModTime: modified}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return data.Bytes(), err
}
