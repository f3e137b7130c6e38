package protocol

import (
	"suna/internal/config"
	"suna/internal/llm"
)

// The methods about settings and models.
var (
	// Preview tells what a new session would start with, given these changes.
	Preview   = Method[Settings, Overview]{"overview"}
	SetConfig = Method[Setting, None]{"config.set"}
	Doctor    = Method[DoctorParams, []Finding]{"doctor"}

	Models  = Method[None, []ModelInfo]{"provider.list"}
	Presets = Method[None, []Preset]{"provider.presets"}
	// WarmModel opens a connection to a model's server ahead of a message.
	WarmModel    = Method[ModelRef, None]{"provider.warm"}
	ServerModels = Method[ModelSpec, []llm.Model]{"provider.models"}
	VerifyModel  = Method[ModelSpec, Verification]{"provider.verify"}
	AddModel     = Method[AddModelParams, ModelInfo]{"provider.add"}
	DefaultModel = Method[ModelRef, ModelInfo]{"provider.default"}
	RemoveModel  = Method[ModelRef, None]{"provider.remove"}
)

// An Overview is what a user wants to know before starting.
type Overview struct {
	// Settings has no Model when none is configured.
	Settings Settings `json:"settings"`
	// Confinement names the sandbox tier in force, or says that there is none.
	Confinement string      `json:"confinement"`
	Today       llm.Usage   `json:"today"`
	Memories    int         `json:"memories"`
	Attachments Attachments `json:"attachments"`
	Memory      bool        `json:"memory"` // it is switched on
	// Live lists the sessions that are running or waiting for an answer.
	Live     []State  `json:"live,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Attachments describes the stored files, and whether the model can see images.
type Attachments struct {
	Files     int   `json:"files"`
	Bytes     int64 `json:"bytes"`
	ModelSees bool  `json:"model_sees"`
}

// A Setting is one value for config.toml. Key is its path, such as ["ui",
// "theme"] or ["workspaces", DIR]. An empty Value removes the key.
type Setting struct {
	Key   []string `json:"key"`
	Value string   `json:"value"`
}

// DoctorParams are the parameters of Doctor.
type DoctorParams struct {
	ProbeProvider bool   `json:"probe_provider,omitempty"`
	Sandbox       string `json:"sandbox,omitempty"` // to check in place of the configured one
}

// A Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  string `json:"level"` // ok, warning or error
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// ModelRef names a model as provider/model.
type ModelRef struct {
	Ref string `json:"ref"`
}

// ModelInfo describes a model that the caller can use.
type ModelInfo struct {
	Ref string `json:"ref"`
	llm.Model
	Active bool   `json:"active"`
	Source string `json:"source"` // config or environment
	// KeyFrom is "credentials.toml", a variable's name, or "" when there is no key.
	KeyFrom string `json:"key_from"`
	// Saved is the model's table in the settings file, if it has one.
	Saved *config.Model `json:"saved,omitempty"`
}

// A Preset is a provider that Suna knows.
type Preset struct {
	Provider string       `json:"provider"`
	Label    string       `json:"label"`
	Protocol llm.Protocol `json:"protocol"`
	BaseURL  string       `json:"base_url"`
	Model    string       `json:"model,omitempty"` // a good first choice
	KeyVar   string       `json:"key_var,omitempty"`
	// Ready says that the caller has its key, or that its local server answers.
	Ready bool `json:"ready"`
}

// A ModelSpec describes a model that need not be saved. What it leaves out comes
// from the saved model, the preset and the caller's keys; empty, it is the active model.
type ModelSpec struct {
	config.Model
	Key string `json:"key,omitempty"`
}

// AddModelParams save a model, over any of the same name.
type AddModelParams struct {
	ModelSpec
	Replaces string `json:"replaces,omitempty"` // its former name, when renamed
	Activate bool   `json:"activate,omitempty"`
}

// A Verification is the result of a successful test request.
type Verification struct {
	Model  llm.Model `json:"model"`
	Reply  string    `json:"reply"`
	Millis int64     `json:"ms"`
}
