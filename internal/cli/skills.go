package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/skill"
)

type skillFlags struct {
	yes, review, all, strict, findings bool
	only                               []string
}

func (a *app) skillsCommand() *cobra.Command {
	var f skillFlags
	sub := func(use, short string, run func(context.Context, skillFlags, []string) error) *cobra.Command {
		return command(use, short, func(ctx context.Context, args []string) error { return run(ctx, f, args) })
	}
	cmd := sub("skills", "List, add, check, enable, disable and remove skills", a.listSkills)
	list := sub("list", "List the skills, with the reason for any that cannot be loaded", a.listSkills)
	add := sub("add SOURCE", "Vet and add the skills in a folder, an archive or a git repository", a.addSkills)
	check := sub("check PATH", "Vet the skills at a source, or a listed one, and change nothing", a.checkSkills)
	enable := sub("enable [NAME…]", "Switch skills on, confirming them as they are now", a.enableSkills)
	disable := sub("disable NAME…", "Switch skills off", a.disableSkills)
	remove := sub("remove NAME…", "Delete skills from Suna's own folder", a.removeSkills)
	add.Example = "  suna skills add ./my-skill\n  suna skills add https://example.com/team/skills.git#writing --only style-guide"
	list.Flags().BoolVar(&f.findings, "findings", false, "show what the static check finds in each")
	enable.Flags().BoolVar(&f.all, "all", false, "confirm all that are new or have changed")
	check.Flags().BoolVar(&f.strict, "strict", false, "fail on any departure from the specification too")
	for _, c := range []*cobra.Command{add, enable} {
		addYesFlag(c, &f.yes)
	}
	for _, c := range []*cobra.Command{add, check} {
		c.Flags().StringSliceVar(&f.only, "only", nil, "take only the skills of these `NAMES`")
	}
	for _, c := range []*cobra.Command{add, check, enable} {
		c.Flags().BoolVar(&f.review, "review", false, "have the model review each too")
	}
	cmd.AddCommand(list, add, check, enable, disable, remove,
		sub("bind NAME", "Give a skill to the agent of --agent-id", a.bindSkill(true)),
		sub("unbind NAME", "Take a skill away from the agent of --agent-id", a.bindSkill(false)))
	return cmd
}

func (a *app) listSkills(ctx context.Context, f skillFlags, _ []string) error {
	skills, err := protocol.Skills.Call(ctx, a, protocol.SkillsParams{Settings: a.settings, Findings: f.findings})
	if err != nil {
		return err
	}
	return a.report(skills, func(w io.Writer) {
		if f.findings {
			a.describeSkills(w, skills)
			return
		}
		for _, s := range skills {
			about := cmp.Or(a.lang().Translate(s.Problem), plain.Short(a.lang().Exact(s.Description), 80))
			if s.State == protocol.SkillBroken {
				about = s.Path + ": " + about
			}
			columns(w, s.Name, a.lang().Term(string(s.State)), a.lang().Term(string(s.Source)), about)
		}
	})
}

func (a *app) describeSkills(w io.Writer, skills []protocol.Skill) {
	for _, s := range skills {
		fmt.Fprintln(w, plain.Line(s.Name+" "+s.Version+" ("+cmp.Or(s.Path, a.lang().Term(string(s.Source)))+")"))
		if s.State == protocol.SkillBroken {
			fmt.Fprintln(w, " ", plain.Line(a.lang().T("cannot be loaded: %s", a.lang().Translate(s.Problem))))
			continue
		}
		fmt.Fprintln(w, " ", plain.Short(a.lang().Exact(s.Description), 200))
		for _, finding := range s.Findings {
			fmt.Fprintln(w, " ", plain.Line(a.lang().Translate(finding.String())))
		}
		if len(s.Findings) == 0 {
			fmt.Fprintln(w, " ", a.lang().T("The check found nothing."))
		}
	}
}

// vetSource fetches a source's skills, and has the daemon check each.
func (a *app) vetSource(ctx context.Context, f skillFlags, source string) (*skill.Import, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // so that no half of a download is left
	defer stop()
	found, err := skill.Fetch(ctx, source, a.caller.Dir, a.env)
	if err != nil {
		return nil, protocol.Usage(err)
	}
	if err = protocol.Usage(found.Only(f.only)); err == nil {
		err = found.Vet(ctx, a, protocol.CheckSkillParams{Settings: a.settings, Review: f.review})
	}
	if err != nil {
		found.Close()
	}
	return found, err
}

func (a *app) checkSkills(ctx context.Context, f skillFlags, args []string) error {
	var checked []protocol.Skill
	if _, err := os.Stat(args[0]); err != nil && skill.Slug(args[0]) == args[0] {
		one, err := protocol.CheckSkill.Call(ctx, a, protocol.CheckSkillParams{Settings: a.settings, Skill: protocol.SkillRef{Name: args[0]}, Review: f.review})
		if checked = append(checked, one); err != nil {
			return err
		}
	} else {
		found, err := a.vetSource(ctx, f, args[0])
		if err != nil {
			return err
		}
		defer found.Close()
		checked = found.Checked
	}
	if err := a.report(checked, func(w io.Writer) { a.describeSkills(w, checked) }); err != nil {
		return err
	}
	if slices.ContainsFunc(checked, func(s protocol.Skill) bool {
		return s.State == protocol.SkillBroken || s.Has(protocol.SkillDanger) || f.strict && s.Has(protocol.SkillFormat)
	}) {
		return exitStatus(exitFailed)
	}
	return nil
}

func (a *app) addSkills(ctx context.Context, f skillFlags, args []string) error {
	found, err := a.vetSource(ctx, f, args[0])
	if err != nil {
		return err
	}
	defer found.Close()
	a.describeSkills(os.Stderr, found.Checked)
	if len(found.Usable()) == 0 {
		return i18n.Errorf("no skill there can be loaded")
	}
	if !f.yes {
		if err := a.confirmSkills(ctx, len(found.Usable())); err != nil {
			return err
		}
	}
	added, err := found.Add(ctx, a, a.settings.Agent)
	return cmp.Or(err, a.reportEnabled(added))
}

// confirmSkills asks about the skills that were just described.
func (a *app) confirmSkills(ctx context.Context, count int) error {
	return a.confirm(ctx, a.lang().T("Let the model use what is listed above (%d)?", count))
}

func (a *app) reportEnabled(skills []protocol.Skill) error {
	return a.report(append([]protocol.Skill{}, skills...), func(w io.Writer) {
		for _, s := range skills {
			fmt.Fprintln(w, a.lang().T("The skill %s is on.", s.Name))
		}
	})
}

func (a *app) enableSkills(ctx context.Context, f skillFlags, names []string) (err error) {
	var skills []protocol.Skill
	if f.all == (len(names) > 0) {
		return protocol.Usage(i18n.Errorf("name the skills, or give --all"))
	} else if f.all {
		if skills, err = protocol.Skills.Call(ctx, a, protocol.SkillsParams{Settings: a.settings, Findings: true}); err != nil {
			return err
		}
		skills = slices.DeleteFunc(skills, func(s protocol.Skill) bool { return s.State != protocol.SkillUnconfirmed })
	}
	for _, name := range names {
		skills = append(skills, protocol.Skill{Name: name})
	}
	params := protocol.EnableSkillsParams{Settings: a.settings, Enabled: true}
	for i, s := range skills {
		if !f.all || f.review {
			if skills[i], err = protocol.CheckSkill.Call(ctx, a, protocol.CheckSkillParams{Settings: a.settings, Skill: s.Ref(), Review: f.review}); err != nil {
				return err
			}
		}
		params.Skills = append(params.Skills, skills[i].Ref())
	}
	if len(skills) == 0 {
		return a.report(skills, func(w io.Writer) { fmt.Fprintln(w, a.lang().T("No skill is waiting to be confirmed.")) })
	}
	// Naming a skill confirms it, unless there is something grave to read first.
	a.describeSkills(os.Stderr, skills)
	if !f.yes && (f.all || slices.ContainsFunc(skills, func(s protocol.Skill) bool { return !s.Enabled && s.Has(protocol.SkillDanger) })) {
		if err := a.confirmSkills(ctx, len(skills)); err != nil {
			return err
		}
	}
	if _, err := protocol.EnableSkills.Call(ctx, a, params); err != nil {
		return err
	}
	for i := range skills {
		skills[i].State, skills[i].Enabled = protocol.SkillOn, true
	}
	return a.reportEnabled(skills)
}

func (a *app) disableSkills(ctx context.Context, _ skillFlags, names []string) error {
	params := protocol.EnableSkillsParams{Settings: a.settings}
	for _, name := range names {
		params.Skills = append(params.Skills, protocol.SkillRef{Name: name})
	}
	if _, err := protocol.EnableSkills.Call(ctx, a, params); err != nil {
		return err
	}
	return a.report(params.Skills, func(w io.Writer) {
		for _, name := range names {
			fmt.Fprintln(w, a.lang().T("The skill %s is off.", name))
		}
	})
}

func (a *app) bindSkill(bound bool) func(context.Context, skillFlags, []string) error {
	return func(ctx context.Context, _ skillFlags, names []string) error {
		skill := protocol.SkillRef{Name: names[0]}
		if _, err := protocol.BindSkill.Call(ctx, a, protocol.BindSkillParams{Settings: a.settings, Name: skill.Name, Bound: bound}); err != nil {
			return err
		}
		if bound {
			return a.done(skill, a.lang().T("The agent %s has the skill %s now.", a.settings.Agent, skill.Name))
		}
		return a.done(skill, a.lang().T("The agent %s no longer has the skill %s.", a.settings.Agent, skill.Name))
	}
}

func (a *app) removeSkills(ctx context.Context, _ skillFlags, names []string) (err error) {
	removed := []protocol.SkillRef{}
	for _, name := range names {
		if _, err = protocol.RemoveSkill.Call(ctx, a, protocol.SkillRef{Name: name}); err != nil {
			break
		}
		removed = append(removed, protocol.SkillRef{Name: name})
	}
	return cmp.Or(err, a.report(removed, func(w io.Writer) {
		for _, s := range removed {
			fmt.Fprintln(w, a.lang().T("Removed the skill %s.", s.Name))
		}
	}))
}
