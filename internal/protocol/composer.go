package protocol

// The methods that help a user to write a message.
var (
	// Prompts lists what was last sent in the caller's directory, oldest first.
	Prompts = Method[None, []string]{"composer.prompts"}
	// Files lists the paths in a folder that ignore files do not exclude, as many
	// as can be found quickly. Those of folders end with a slash.
	Files = Method[FilesParams, []string]{"composer.files"}
)

// FilesParams are the parameters of Files.
type FilesParams struct {
	Dir string `json:"dir,omitempty"` // empty: the caller's directory
}
