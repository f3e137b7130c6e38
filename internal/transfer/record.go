package transfer

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A Record is the file that keeps what a project and one sandbox have in Common.
type Record string

// RecordIn returns the record in a folder for the sandbox that some words identify.
func RecordIn(folder string, identity ...string) Record {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return Record(filepath.Join(folder, fmt.Sprintf("%x.json", sum[:16])))
}

// Load takes a missing or broken record for an empty one, with which nothing
// that differs is overwritten.
func (r Record) Load() Common {
	var common Common
	if data, err := os.ReadFile(string(r)); err != nil || json.Unmarshal(data, &common) != nil || common == nil {
		return Common{}
	}
	return common
}

// Save replaces the record.
func (r Record) Save(common Common) error {
	data, err := json.Marshal(common)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(string(r)), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(string(r), data, 0o600)
}
