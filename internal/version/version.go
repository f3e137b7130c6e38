// Package version says which build of Suna this is.
package version

import (
	"os"
	"sync"
)

// release is set by the linker in a release build.
var release = "0.1.0-dev"

// String returns the version, without a leading v.
func String() string { return release }

// Built returns the time of the program's file in Unix seconds, as it was when
// first asked. It orders builds that have the same version.
var Built = sync.OnceValue(func() int64 {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.ModTime().Unix()
})
