package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
)

// An action is what a command does with its arguments.
type action func(ctx context.Context, args []string) error

// command makes a command that takes the arguments which its usage line names.
// One with no action of its own shows its help.
func command(use, short string, run action, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: checkArguments, RunE: func(cmd *cobra.Command, args []string) error {
		if run == nil {
			return cmd.Help()
		}
		return run(cmd.Context(), args)
	}}
	cmd.AddCommand(subcommands...)
	return cmd
}

// checkArguments holds arguments to a usage line such as "edit ID TEXT". There,
// [NAME] may be left out, NAME… may be repeated, TEXT and PROMPT take all the words
// that are left, and what is in parentheses is about flags.
func checkArguments(cmd *cobra.Command, args []string) error {
	before, inside, _ := strings.Cut(cmd.Use, "(")
	_, after, _ := strings.Cut(inside, ")")
	names := strings.Fields(before + after)[1:]
	for i, name := range names {
		if !strings.HasPrefix(name, "[") && (i >= len(args) || strings.TrimSpace(args[i]) == "") {
			return i18n.Errorf("%s is missing, as in `%s %s`", strings.TrimSuffix(name, "…"), cmd.Parent().CommandPath(), cmd.Use)
		}
		if name = strings.Trim(name, "[]"); name == "TEXT" || name == "PROMPT" || strings.HasSuffix(name, "…") {
			return nil
		}
	}
	switch extra := args[min(len(names), len(args)):]; {
	case len(extra) == 0:
		return nil
	case cmd.HasSubCommands() && len(names) == 0:
		return unknownCommand(cmd, extra[0])
	default:
		return i18n.Errorf("%q is one argument too many for `%s %s`", extra[0], cmd.Parent().CommandPath(), cmd.Use)
	}
}

// synonyms has, for the words that people try from habit, the command that does it.
var synonyms = [][2]string{
	{"ls", "list"}, {"rm", "remove"}, {"delete", "remove"}, {"remove", "forget"}, {"rm", "forget"}, {"delete", "forget"}, {"rm", "delete"},
	{"remove", "delete"}, {"install", "add"}, {"create", "add"}, {"use", "default"}, {"test", "verify"}, {"show", "inspect"}, {"show", "list"},
	{"model", "provider"}, {"models", "provider"}, {"login", "provider"}, {"setup", "provider"}, {"history", "sessions"}, {"list", "sessions"},
	{"continue", "resume"}, {"attach", "resume"}, {"exec", "run"}, {"stop", "cancel"},
}

func unknownCommand(parent *cobra.Command, word string) error {
	var names []string
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	meant := config.Nearest(word, names)
	if i := slices.IndexFunc(synonyms, func(pair [2]string) bool { return pair[0] == word && slices.Contains(names, pair[1]) }); i >= 0 {
		meant = synonyms[i][1]
	}
	switch word = plain.Short(word, 60); {
	case meant != "":
		return i18n.Errorf("unknown command %q; did you mean `%s %s`?", word, parent.CommandPath(), meant)
	case parent.HasParent():
		return i18n.Errorf("unknown command %q; `%s` has %s", word, parent.CommandPath(), strings.Join(names, ", "))
	}
	return i18n.Errorf("unknown command %q; a prompt goes after `suna chat` or `suna run`", word)
}

// explainFlagError puts the flag parser's errors into words that can be translated.
func explainFlagError(cmd *cobra.Command, err error) error {
	if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 && cmd.ValidateArgs(words) != nil {
		return cmd.ValidateArgs(words) // the flag may well belong to the command that was meant
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return i18n.Errorf("unknown flag %s", "-"+unknown.GetSpecifiedShortnames())
		}
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if meant := config.Nearest(unknown.GetSpecifiedName(), names); meant != "" {
			return i18n.Errorf("unknown flag --%s; did you mean --%s?", unknown.GetSpecifiedName(), meant)
		}
		return i18n.Errorf("unknown flag %s", "--"+unknown.GetSpecifiedName())
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		placeholder, _ := pflag.UnquoteUsage(missing.GetFlag())
		return i18n.Errorf("--%s needs a value: %s", missing.GetFlag().Name, placeholder)
	}
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	switch name, value := invalid.GetFlag().Name, invalid.GetValue(); invalid.GetFlag().Value.Type() {
	case "int", "int64":
		return i18n.Errorf("--%s takes a whole number, not %q", name, value)
	case "float64":
		return i18n.Errorf("--%s takes a number, not %q", name, value)
	case "duration":
		return i18n.Errorf("--%s takes a time such as 30s or 5m, not %q", name, value)
	default:
		return i18n.Errorf("--%s does not take %q", name, value)
	}
}
