package protocol

import (
	"slices"
	"strings"

	"suna/internal/i18n"
	"suna/internal/plain"
)

// The methods about skills.
var (
	// Skills lists those that a session with these settings would find. Where two
	// have one name, the one that takes precedence comes first.
	Skills = Method[SkillsParams, []Skill]{"skill.list"}
	// CheckSkill vets a skill, and changes nothing.
	CheckSkill = Method[CheckSkillParams, Skill]{"skill.check"}
	// AddSkill stores a skill that a person has confirmed.
	AddSkill     = Method[AddSkillParams, Skill]{"skill.add"}
	EnableSkills = Method[EnableSkillsParams, None]{"skill.enable"}
	RemoveSkill  = Method[SkillRef, None]{"skill.remove"}
	BindSkill    = Method[BindSkillParams, None]{"skill.bind"}
)

// A Skill is a folder of instructions, and of files that they refer to.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version,omitempty"`
	Arguments   string `json:"arguments,omitempty"` // a hint at what follows /NAME
	// Manual keeps it from the model until the user names it.
	Manual bool `json:"manual,omitempty"`

	Source Source `json:"source,omitempty"`
	Path   string `json:"path,omitempty"`
	Hash   string `json:"hash,omitempty"`  // of all its files
	Agent  string `json:"agent,omitempty"` // on a team server, the one that it is private to

	State    SkillState     `json:"state"`
	Enabled  bool           `json:"enabled"`           // the State is SkillOn
	Problem  string         `json:"problem,omitempty"` // why it is broken or shadowed
	Findings []SkillFinding `json:"findings,omitempty"`
}

// SkillState says whether a skill is used, or else why not.
type SkillState string

// The states of a skill.
const (
	SkillOn          SkillState = "on"
	SkillOff         SkillState = "off"
	SkillUnconfirmed SkillState = "unconfirmed" // new or changed
	SkillShadowed    SkillState = "shadowed"    // another of its name is used
	SkillBroken      SkillState = "broken"
)

// A SkillFinding is something to know before confirming a skill.
type SkillFinding struct {
	Level SkillLevel `json:"level"`
	Text  string     `json:"text"`
}

// SkillLevel says how much a finding matters.
type SkillLevel string

// The levels of finding, gravest first.
const (
	SkillDanger  SkillLevel = "danger"
	SkillCaution SkillLevel = "caution"
	SkillFormat  SkillLevel = "format" // it departs from the specification, and loads anyway
	SkillNote    SkillLevel = "note"
)

// Has reports whether the skill has a finding of a level.
func (s Skill) Has(level SkillLevel) bool {
	return slices.ContainsFunc(s.Findings, func(f SkillFinding) bool { return f.Level == level })
}

// Ref names the skill as it is now.
func (s Skill) Ref() SkillRef { return SkillRef{s.Name, s.Hash, s.Path} }

// A SkillRef names a skill, and with a Hash one content of it. The Path
// tells apart skills of one name.
type SkillRef struct {
	Name string `json:"name"`
	Hash string `json:"hash,omitempty"`
	Path string `json:"path,omitempty"`
}

// A SkillBundle is the whole content of a skill.
type SkillBundle struct {
	Folder string      `json:"folder"` // the name of the folder that held it
	Files  []SkillFile `json:"files"`
	// Omitted lists what the folder had besides, such as links that leave it.
	Omitted []string `json:"omitted,omitempty"`
}

// A SkillFile is a regular file of a skill.
type SkillFile struct {
	Path       string `json:"path"` // relative, with forward slashes
	Data       []byte `json:"data"`
	Executable bool   `json:"executable,omitempty"`
}

// AddSkillParams are the parameters of AddSkill.
type AddSkillParams struct {
	SkillBundle
	Agent string `json:"agent,omitempty"` // on a team server, makes it private to that one
}

// BindSkillParams give a skill to the agent in the Settings, or take it away.
type BindSkillParams struct {
	Settings Settings `json:"settings"`
	Name     string   `json:"name"`
	Bound    bool     `json:"bound"`
}

// A SkillBinding decides whether an agent has a skill, whatever its definition says.
type SkillBinding struct {
	Agent, Name string
	Bound       bool
}

// SkillsParams are the parameters of Skills.
type SkillsParams struct {
	Settings Settings `json:"settings,omitzero"`
	Findings bool     `json:"findings,omitempty"` // run the static check on each
	// Quick may miss a change to a file other than a SKILL.md.
	Quick bool `json:"quick,omitempty"`
}

// CheckSkillParams give a bundle, or else name a listed skill.
type CheckSkillParams struct {
	Settings Settings     `json:"settings,omitzero"`
	Bundle   *SkillBundle `json:"bundle,omitempty"`
	Skill    SkillRef     `json:"skill,omitzero"`
	Review   bool         `json:"review,omitempty"` // have the model read it too
}

// EnableSkillsParams switch skills on or off. Switching one on with its Hash
// confirms that content.
type EnableSkillsParams struct {
	Settings Settings   `json:"settings,omitzero"`
	Skills   []SkillRef `json:"skills"`
	Enabled  bool       `json:"enabled"`
}

// String puts the finding in one line, for a client to translate.
func (f SkillFinding) String() string {
	switch f.Level {
	case SkillDanger:
		return i18n.English("DANGER: %s", f.Text)
	case SkillCaution:
		return i18n.English("caution: %s", f.Text)
	case SkillFormat:
		return i18n.English("format: %s", f.Text)
	}
	return i18n.English("note: %s", f.Text)
}

// Summary is what to read before confirming the skill: what it says that it
// does, and the findings that bear on safety.
func (s Skill) Summary() []string {
	lines := []string{"“" + plain.Short(s.Description, 200) + "”"}
	for _, f := range s.Findings {
		if f.Level == SkillDanger || f.Level == SkillCaution {
			lines = append(lines, f.String())
		}
	}
	return lines
}

// DescribeSkills sums up skills that are to be confirmed together. The gravest
// come first, where they cannot be missed among many.
func DescribeSkills(skills []Skill) string {
	gravity := func(s Skill) int { return slices.Index([]bool{s.Has(SkillDanger), s.Has(SkillCaution), true}, true) }
	var lines []string
	for _, s := range slices.SortedStableFunc(slices.Values(skills), func(a, b Skill) int { return gravity(a) - gravity(b) }) {
		if s.Path != "" {
			s.Name += " (" + plain.Line(s.Path) + ")"
		}
		lines = append(lines, s.Name+"\n  "+strings.Join(s.Summary(), "\n  "))
	}
	return strings.Join(lines, "\n")
}
