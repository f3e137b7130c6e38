package config

import "io/fs"

// private has little to check on Windows, where each user has a temp folder of their own.
func private(dir fs.FileInfo) bool { return dir.IsDir() }
