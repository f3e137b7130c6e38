package attachment

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzNamesInText(f *testing.F) {
	files := Files{Dir: f.TempDir()}
	if err := os.WriteFile(filepath.Join(files.Dir, "a b.png"), nil, 0o600); err != nil {
		f.Fatal(err)
	}
	f.Add(`看@"a b.png"，and (@.) me@example.com`)
	f.Add(`'/a b.png' file:///c%20d.png /e\ f.png`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range append(files.Mentioned(text), files.Dropped(text)...) {
			if !files.isFile(name) {
				t.Errorf("%q is no file", name)
			}
		}
	})
}
