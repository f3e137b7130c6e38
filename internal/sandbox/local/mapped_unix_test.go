//go:build unix

package local

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAViewOfAFileThatIsCutFails(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path, content := filepath.Join(dir, "log"), bytes.Repeat([]byte("0123456789"), 100_000)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, ok := openQuickly(path).(*quickFile)
	if !ok {
		t.Skip("files are not opened that way here")
	}
	defer file.Close()
	for _, offset := range []int{0, 70_001, len(content) - 5, len(content), len(content) + 5} {
		var got []byte
		err := file.View(int64(offset), 1000, func(part []byte) { got = bytes.Clone(part) })
		if want := content[min(offset, len(content)):min(offset+1000, len(content))]; err != nil || !bytes.Equal(got, want) {
			t.Errorf("at %d: got %q, %v", offset, got, err)
		}
	}
	if err := file.View(0, len(content), func(part []byte) {
		_ = os.Truncate(path, 0)
		t.Log(bytes.Count(part, []byte("0")))
	}); err == nil {
		t.Error("there was no error")
	}
}
