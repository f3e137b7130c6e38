package remote

import (
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"
)

// A request asks agent.py to call its function op_Op with the other fields.
type request struct {
	ID      int64  `json:"id"`
	Op      string `json:"op"`
	Handle  int64  `json:"handle,omitempty"` // names a command, a socket or an upload
	Path    raw    `json:"path,omitempty"`
	To      raw    `json:"to,omitempty"`
	Paths   []raw  `json:"paths,omitempty"`
	Needles []raw  `json:"needles,omitempty"`
	Data    []byte `json:"data,omitempty"`
	Offset  int64  `json:"offset,omitempty"`
	Size    int    `json:"size,omitempty"`
	Depth   int    `json:"depth,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Mode    uint32 `json:"mode,omitempty"`
	Shell   string `json:"shell,omitempty"`
	Env     []raw  `json:"env,omitempty"`
	Login   bool   `json:"login,omitempty"`
	Host    string `json:"host,omitempty"`
	Port    int    `json:"port,omitempty"`
}

// A reply answers the request with the same ID. It comes from a machine on which
// the model runs commands, so nothing in it is taken on trust.
type reply struct {
	ID      int64    `json:"id"`
	Error   *failure `json:"error"`
	Machine struct {
		OS, Shell  string
		Home, Temp raw
		Proxies    []raw
	}
	Data      []byte
	Digests   []string
	Keep      []bool
	Exit      *int
	Done      bool
	Addresses []string
	Part      part
	Entries   []fileInfo
	findings
}

// findings are what any reply may bring along, by path, to spare later requests.
type findings struct {
	Sights  map[raw]sight
	Folders map[raw][]fileInfo
	Starts  map[raw]part
}

// A part is some of a file's content, or why there is none.
type part struct {
	Data  []byte
	File  fileInfo
	Ended bool
}

// raw is a string that need not be UTF-8, as a file's name need not.
type raw string

func (r raw) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(r)), nil
}

func (r *raw) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	*r = raw(data)
	return err
}

// rawPath undoes what package filepath does to a remote path on Windows.
func rawPath(path string) raw { return raw(filepath.ToSlash(path)) }

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func toRaw(s string) raw { return raw(s) }

// A failure is an error of the remote system.
type failure struct {
	Code string // as errno names it
	Text string
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(target error) bool {
	switch f.Code {
	case "ENOENT":
		return target == fs.ErrNotExist
	case "EACCES", "EPERM":
		return target == fs.ErrPermission
	case "EEXIST", "ENOTEMPTY":
		return target == fs.ErrExist
	case "EXDEV":
		return target == syscall.EXDEV
	}
	return false
}

// A sight is all that there is to know about a path without opening it.
type sight struct {
	Real, Link  raw
	Own, Target fileInfo // Target is what a link leads to
}

func (s sight) followed() fileInfo {
	if s.Link != "" {
		return s.Target
	}
	return s.Own
}

// fileInfo is a remote file's fs.FileInfo, or why there is none.
type fileInfo struct {
	Base  raw    `json:"name"`
	Bits  uint32 `json:"mode"`
	Bytes int64  `json:"size"`
	Nanos int64  `json:"time"`
	Inode uint64
	Error *failure
}

func (i fileInfo) Name() string       { return string(i.Base) }
func (i fileInfo) Size() int64        { return i.Bytes }
func (i fileInfo) ModTime() time.Time { return time.Unix(0, i.Nanos) }
func (i fileInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Mode() fs.FileMode {
	mode := fs.FileMode(i.Bits) & fs.ModePerm
	switch i.Bits & 0o170000 {
	case 0o100000:
		return mode
	case 0o040000:
		return mode | fs.ModeDir
	case 0o120000:
		return mode | fs.ModeSymlink
	case 0o010000:
		return mode | fs.ModeNamedPipe
	case 0o140000:
		return mode | fs.ModeSocket
	}
	return mode | fs.ModeDevice
}
