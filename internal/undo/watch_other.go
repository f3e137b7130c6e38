//go:build !linux

package undo

// There is no watcher here, so the folder is scanned around each command.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(string, string)             {}
func (*watcher) drain() (map[string]bool, bool) { return nil, false }
func (*watcher) close()                         {}
