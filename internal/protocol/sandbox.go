package protocol

import "io/fs"

// The methods about remote sandboxes. All but the first two make the sandbox of
// the caller's project if there is none. Paths are relative to its workspace, with
// forward slashes.
var (
	Sandboxes     = Method[Settings, []Sandbox]{"sandbox.list"}
	RemoveSandbox = Method[RemoveSandboxParams, SandboxRemoved]{"sandbox.remove"}
	OpenSandbox   = Method[Settings, Sandbox]{"sandbox.open"}
	// SandboxFind lists the files at or below some paths that no ignore file excludes.
	SandboxFind = Method[SandboxPaths, []string]{"sandbox.find"}
	// SandboxDescribe describes up to MaxDescribed paths, in their order.
	SandboxDescribe = Method[SandboxPaths, []FileState]{"sandbox.describe"}
	// SandboxRead returns FilePart bytes of a file, or fewer at its end.
	SandboxRead  = Method[SandboxReadParams, []byte]{"sandbox.read"}
	SandboxWrite = Method[SandboxWriteParams, None]{"sandbox.write"}
)

// The limits of one call.
const (
	MaxDescribed = 500
	FilePart     = 2 << 20
)

// Remote reports whether tools work on another machine.
func (s Settings) Remote() bool { return s.Sandbox != "" && s.Sandbox != "local" && s.Sandbox != "off" }

// A Sandbox is a remote sandbox of the caller's account.
type Sandbox struct {
	Name    string `json:"name"`
	Backend string `json:"backend"`
	Project string `json:"project"`
	State   string `json:"state"`           // in the back end's own word
	Place   string `json:"place,omitempty"` // in a list the host and folder, or the image; else the workspace
}

// RemoveSandboxParams name a sandbox; without a name, that of the caller's project.
type RemoveSandboxParams struct {
	Settings Settings `json:"settings,omitzero"`
	Name     string   `json:"name,omitempty"`
}

// SandboxRemoved says what was removed.
type SandboxRemoved struct {
	Name string `json:"name"`
	// Erased is false for a folder on an SSH host that Suna did not make, or that
	// another project works in too.
	Erased bool `json:"erased"`
}

// SandboxPaths are some paths in a sandbox.
type SandboxPaths struct {
	Settings Settings `json:"settings,omitzero"`
	Paths    []string `json:"paths"`
}

// A FileState is what is at a path. It is zero if nothing is.
type FileState struct {
	Hash string      `json:"hash,omitempty"` // SHA-256, of a regular file
	Mode fs.FileMode `json:"mode,omitempty"` // its permissions
	Link string      `json:"link,omitempty"` // a link's target
	// Obstacle says why the path can be neither read nor replaced.
	Obstacle string `json:"obstacle,omitempty"`
}

// SandboxReadParams are the parameters of SandboxRead.
type SandboxReadParams struct {
	Settings Settings `json:"settings,omitzero"`
	Path     string   `json:"path"`
	Offset   int64    `json:"offset,omitempty"`
}

// SandboxWriteParams put File in the place of Old. A long one comes in parts, and
// takes that place only with the last.
type SandboxWriteParams struct {
	Settings Settings  `json:"settings,omitzero"`
	Path     string    `json:"path"`
	File     FileState `json:"file"`
	Old      FileState `json:"old,omitzero"`
	Data     []byte    `json:"data,omitempty"`
	Offset   int64     `json:"offset,omitempty"`
	More     bool      `json:"more,omitempty"`
}
