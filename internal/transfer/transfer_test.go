//go:build unix

package transfer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/config"
	"suna/internal/protocol"
	"suna/internal/sandbox"
	"suna/internal/sandbox/local"
	"suna/internal/sandbox/sandboxtest"
	"suna/internal/testenv/property"
)

func machine(t *testing.T) sandbox.Machine {
	box, err := local.New(local.Setup{Project: t.TempDir(), Folder: config.Folder(t.TempDir()), Config: config.Sandbox{Backend: "off"}})
	if err != nil {
		t.Fatal(err)
	}
	return sandboxtest.Enter(t, sandboxtest.Subject{Sandbox: box}, sandbox.Access{}).Machine
}

// An edit survives on one side or the other, whatever is pushed and pulled.
func TestNoEditIsLost(t *testing.T) {
	m := machine(t)
	property.Check(t, func(r *rapid.T) {
		sides, common := []Folder{{m, t.TempDir()}, {m, t.TempDir()}}, Common{}
		read := func(side int) string {
			data, _ := os.ReadFile(sides[side].at("file"))
			return string(data)
		}
		unshared := map[int]string{} // each side's edit that the other has not had
		for step := range 10 {
			side := rapid.IntRange(0, 1).Draw(r, "side")
			if rapid.Bool().Draw(r, "edit") {
				unshared[side] = fmt.Sprint("edit ", step)
				if err := os.WriteFile(sides[side].at("file"), []byte(unshared[side]), 0o644); err != nil {
					r.Fatal(err)
				}
				continue
			}
			out, err := Transfer{From: sides[side], To: sides[1-side], Common: common}.Run(t.Context(), []string{"."})
			if conflict := len(unshared) == 2; err != nil || conflict != (len(out.Failed) > 0) {
				r.Fatalf("got %+v, %v with %v", out, err, unshared)
			} else if edit, sent := unshared[side]; sent && !conflict {
				if delete(unshared, side); read(1-side) != edit {
					r.Fatalf("%s did not arrive", edit)
				}
			}
			for side, edit := range unshared {
				if read(side) != edit {
					r.Fatalf("%s was lost", edit)
				}
			}
		}
	})
}

// madeUp is a side that claims to have what no folder could.
type madeUp struct {
	Side
	files map[string]protocol.FileState
}

func (m madeUp) Find(context.Context, []string) ([]string, error) {
	return slices.Collect(maps.Keys(m.files)), nil
}

func (m madeUp) Describe(_ context.Context, names []string) (states []protocol.FileState, _ error) {
	for _, name := range names {
		states = append(states, m.files[name])
	}
	return states, nil
}

func (madeUp) Open(context.Context, string) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("x")), nil
}

func TestPullStaysInsideTheProject(t *testing.T) {
	root := t.TempDir()
	project := filepath.Join(root, "project")
	if err := os.Mkdir(project, 0o755); err != nil {
		t.Fatal(err)
	}
	file := protocol.FileState{Hash: fmt.Sprintf("%x", sha256.Sum256([]byte("x"))), Mode: 0o644}
	from := madeUp{files: map[string]protocol.FileState{
		"../up": file, root + "/absolute": file, "sub/.g\u200cit/config": file, ".git./config": file,
		"a": {Link: root}, "a/file": file, "b": {Link: root}, "b/link": {Link: "x"},
		"wrong": {Hash: "another", Mode: 0o644},
	}}
	out, err := Transfer{From: from, To: Folder{machine(t), project}, Common: Common{}, Untrusted: true, Force: true}.Run(t.Context(), []string{"."})
	outside, _ := os.ReadDir(root)
	inside, _ := os.ReadDir(project)
	if err != nil || !slices.Equal(out.Copied, []string{"a/file", "b"}) || len(outside) != 1 || len(inside) != 2 {
		t.Fatalf("got %+v, %v; outside is %v, inside %v", out, err, outside, inside)
	}
}
