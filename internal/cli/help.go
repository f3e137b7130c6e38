package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"suna/internal/i18n"
	"suna/internal/report"
)

// replaceHelp puts help that speaks the user's language in the place of cobra's.
func (a *app) replaceHelp(root *cobra.Command) {
	root.PersistentFlags().BoolP("help", "h", false, "show this help")
	root.Flags().BoolP("version", "v", false, "print the version")
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		a.translateHelp(root)
		fmt.Print(report.Align(help(a.lang(), cmd)))
	})
}

// addHelpCommand adds cobra's, which left as it is would take a wrong word for a request for help.
func addHelpCommand(root *cobra.Command, group string) {
	root.SetHelpCommandGroupID(group)
	root.InitDefaultHelpCmd()
	cmd, _, _ := root.Find([]string{"help"})
	cmd.Use, cmd.Short, cmd.Long = "help [COMMAND…]", "Explain a command and its flags", ""
	cmd.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		if err == nil && len(rest) > 0 && topic.HasSubCommands() {
			err = unknownCommand(topic, rest[0])
		}
		return err
	}
}

// HelpTexts returns the place of each text in the help of a command and of those below it.
func HelpTexts(cmd *cobra.Command) []*string {
	texts := []*string{&cmd.Short, &cmd.Long, &cmd.Example}
	for _, group := range cmd.Groups() {
		texts = append(texts, &group.Title)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { texts = append(texts, &f.Usage) })
	for _, sub := range cmd.Commands() {
		texts = append(texts, HelpTexts(sub)...)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}

func (a *app) translateHelp(root *cobra.Command) {
	if a.lang() != i18n.En {
		for _, text := range HelpTexts(root) {
			*text = a.lang().Exact(*text)
		}
	}
}

// help returns a command's help, with tabs between columns.
func help(l i18n.Lang, cmd *cobra.Command) string {
	sections := []string{cmp.Or(cmd.Long, cmd.Short)}
	add := func(title string, lines ...string) {
		if len(lines) > 0 && lines[0] != "" {
			sections = append(sections, title+"\n"+strings.Join(lines, "\n"))
		}
	}
	usage := []string{"  " + strings.TrimSuffix(cmd.UseLine(), " [flags]") + " " + l.T("[flags]")}
	if cmd.HasSubCommands() {
		usage = append(usage, "  "+cmd.CommandPath()+" "+l.T("[command]"))
	}
	add(l.T("Usage:"), usage...)
	add(l.T("Examples:"), cmd.Example)
	for _, group := range append(cmd.Groups(), &cobra.Group{Title: l.T("Commands:")}) {
		var lines []string
		for _, sub := range cmd.Commands() {
			if sub.GroupID == group.ID && !sub.Hidden {
				lines = append(lines, fmt.Sprintf("  %-*s  %s", sub.NamePadding(), sub.Name(), sub.Short))
			}
		}
		add(group.Title, lines...)
	}
	add(l.T("Flags:"), flagLines(l, cmd.LocalFlags())...)
	add(l.T("Flags of every command:"), flagLines(l, cmd.InheritedFlags())...)
	if cmd.HasSubCommands() {
		sections = append(sections, l.T("`%s COMMAND --help` says more about a command.", cmd.CommandPath()))
	}
	return strings.Join(sections, "\n\n") + "\n"
}

func flagLines(l i18n.Lang, flags *pflag.FlagSet) (lines []string) {
	flags.VisitAll(func(f *pflag.Flag) {
		shorthand := "   "
		if f.Shorthand != "" {
			shorthand = "-" + f.Shorthand + ","
		}
		placeholder, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage = l.T("%s (default %s)", usage, f.DefValue)
		}
		if !f.Hidden {
			lines = append(lines, fmt.Sprintf("  %s --%s %s\t%s", shorthand, f.Name, placeholder, usage))
		}
	})
	return lines
}
