package guide

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/skill"
	"suna/internal/skill/shelf"
	"suna/internal/tool"
)

type newSkill struct {
	Text  string   `json:"skill_md"`
	Files []string `json:"files,omitempty"`
}

func (g *guide) saveTool() tool.Tool {
	return tool.New(tool.Def[newSkill]{Name: "save_skill", Description: "Save a skill, when asked.", Prepare: g.prepareSave})
}

// prepareSave reads everything at once, so that what a person is shown is what is saved.
func (g *guide) prepareSave(_ context.Context, env *tool.Env, in newSkill) (action tool.Action, err error) {
	content := protocol.SkillBundle{Files: []protocol.SkillFile{{Path: skill.Manifest, Data: []byte(strings.TrimSpace(in.Text) + "\n")}}}
	room := int64(skill.MaxBytes)
	for _, name := range in.Files {
		if !filepath.IsAbs(name) && !path.IsAbs(name) {
			name = path.Join(filepath.ToSlash(env.Dir), name)
		}
		file, err := readScript(env, name, room)
		if err != nil {
			return action, err
		}
		room -= int64(len(file.Data))
		content.Files, action.Effects = append(content.Files, file), append(action.Effects, tool.Effect{Kind: tool.Read, Target: name})
	}
	bundle, err := skill.Parse(content)
	if err != nil {
		return action, fmt.Errorf("The skill was not saved: %w. The skill new-skill says how to write one.", err)
	}
	about := shelf.Vet(g.Shelf, bundle)
	action.Subject = protocol.DescribeSkills([]protocol.Skill{about})
	action.Effects = append(action.Effects, tool.Effect{Kind: tool.Extend, Target: i18n.English("the skill %s", about.Name)})
	for _, f := range bundle.Files {
		if text, ok := skill.TextIn(f); ok {
			action.Diff += udiff.Unified("/dev/null", about.Name+"/"+f.Path, "", text)
		}
	}
	action.Run = func(context.Context, *tool.Env) (tool.Output, error) {
		if _, err := g.Shelf.Add(bundle); err != nil {
			return tool.Output{}, err
		}
		return tool.Output{Text: "Saved. The user can call it as /" + about.Name, Summary: "/" + about.Name}, g.look()
	}
	return action, nil
}

func readScript(env *tool.Env, name string, room int64) (script protocol.SkillFile, err error) {
	if env.Session.Secret(name) {
		return script, fmt.Errorf("%s may hold secrets, which do not belong in a skill.", name)
	}
	file, err := env.Machine.Open(name)
	if err != nil {
		return script, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return script, err
	}
	script.Data, err = io.ReadAll(io.LimitReader(file, room+1)) // one more has Parse refuse it
	script.Path = "scripts/" + filepath.Base(name)
	script.Executable = info.Mode()&0o100 != 0 || strings.HasPrefix(string(script.Data), "#!")
	return script, err
}
