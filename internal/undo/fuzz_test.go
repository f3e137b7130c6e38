package undo

import (
	"maps"
	"testing"
)

func FuzzListing(f *testing.F) {
	f.Add(listing{"a": {kind: file, racy: true}, "目录": {kind: link}}.encode())
	f.Fuzz(func(t *testing.T, stored []byte) {
		var read, again listing
		if read.Scan(stored) == nil && (again.Scan(read.encode()) != nil || !maps.Equal(read, again)) {
			t.Errorf("%v came back as %v", read, again)
		}
	})
}
