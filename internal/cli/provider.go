package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/provider"
)

const specHelp = `
  model=PROVIDER/MODEL   or the same without model=; a known provider alone means its usual model
  base=URL               the server, unless Suna knows the provider
  key=KEY                with key=- it is read from standard input, out of your shell's history
  protocol=NAME          openai_chat, openai_responses or anthropic
  context_window=N  max_output_tokens=N  strengths=A,B  api_key_env=VARIABLE`

func (a *app) providerCommand() *cobra.Command {
	var activate bool
	add := command("add PROVIDER/MODEL [FIELD=VALUE…]", "Save a model and its key", func(ctx context.Context, args []string) error { return a.addModel(ctx, args, activate) })
	add.Long = "Save a model in config.toml and its key in credentials.toml.\n" + specHelp
	add.Example = "  suna provider add deepseek key=-\n  suna provider add ollama/qwen3\n  suna provider add work/gpt-5 base=https://llm.example.com/v1 key=-"
	add.Flags().BoolVar(&activate, "default", false, "make it the default model")
	verify := command("verify [PROVIDER/MODEL] [FIELD=VALUE…]", "Send a model one small request, saving nothing", a.verifyModel)
	verify.Long = "Send a model one small request, saving nothing. What you leave out is as for the default model.\n" + specHelp
	return command("provider", "List, test and save models", a.listModels,
		command("list", "List the models that are saved or have a key", a.listModels), add, verify,
		command("default PROVIDER/MODEL", "Choose the model for new sessions", a.defaultModel),
		command("remove PROVIDER/MODEL", "Remove a saved model, and its key if no other needs it", a.removeModel))
}

func (a *app) listModels(ctx context.Context, _ []string) error {
	return show(ctx, a, protocol.Models, protocol.None{}, func(w io.Writer, models []protocol.ModelInfo) {
		if len(models) == 0 {
			fmt.Fprintln(w, a.lang().Translate(provider.ErrNoModel.Error()))
			return
		}
		fmt.Fprintln(w, a.lang().T("  MODEL\tPROTOCOL\tWINDOW\tKEY\tSERVER"))
		for _, m := range models {
			mark, window := " ", "-"
			if m.Active {
				mark = "*"
			}
			if m.ContextWindow > 0 {
				window = strconv.Itoa(m.ContextWindow)
			}
			fmt.Fprintf(w, "%s %s\t%s\t%s\t%s\t%s\n", mark, plain.Line(m.Ref), m.Protocol, window, plain.Line(cmp.Or(m.KeyFrom, "-")), plain.Line(m.BaseURL))
		}
	})
}

func (a *app) verifyModel(ctx context.Context, args []string) error {
	spec, err := a.parseSpec(args)
	if err != nil {
		return err
	}
	return show(ctx, a, protocol.VerifyModel, spec, func(w io.Writer, v protocol.Verification) {
		fmt.Fprintln(w, a.lang().T("%s works: it answered in %d ms over %s.", plain.Line(v.Model.Ref()), v.Millis, v.Model.Protocol))
		if v.Model.ContextWindow > 0 {
			fmt.Fprintln(w, a.lang().T("Its context window is %d tokens.", v.Model.ContextWindow))
		}
	})
}

func (a *app) addModel(ctx context.Context, args []string, activate bool) error {
	spec, err := a.parseSpec(args)
	if err != nil {
		return err
	}
	return show(ctx, a, protocol.AddModel, protocol.AddModelParams{ModelSpec: spec, Activate: activate}, func(w io.Writer, m protocol.ModelInfo) {
		fmt.Fprintln(w, a.lang().T("Saved %s. Test it with `suna provider verify %s`.", plain.Line(m.Ref), plain.Line(m.Ref)))
		if m.Active {
			a.printDefault(w, m)
		}
	})
}

func (a *app) defaultModel(ctx context.Context, args []string) error {
	return show(ctx, a, protocol.DefaultModel, protocol.ModelRef{Ref: args[0]}, a.printDefault)
}

func (a *app) printDefault(w io.Writer, m protocol.ModelInfo) {
	fmt.Fprintln(w, a.lang().T("New sessions use %s.", plain.Line(m.Ref)))
	if other := strings.TrimSpace(a.env.Get("SUNA_MODEL")); other != "" && other != m.Ref {
		fmt.Fprintln(w, a.lang().T("In this shell, SUNA_MODEL overrides that."))
	}
}

func (a *app) removeModel(ctx context.Context, args []string) error {
	ref := protocol.ModelRef{Ref: args[0]}
	if _, err := protocol.RemoveModel.Call(ctx, a, ref); err != nil {
		return err
	}
	return a.done(ref, a.lang().T("Removed the model %s.", ref.Ref))
}

// parseSpec reads NAME=VALUE arguments. Its errors never repeat one, since a key
// may have been put in the wrong place.
func (a *app) parseSpec(args []string) (spec protocol.ModelSpec, err error) {
	for i, arg := range args {
		name, value, named := strings.Cut(arg, "=")
		if !named && strings.Contains(arg, "://") {
			name, value = "base", arg
		} else if !named && i == 0 {
			name, value = "model", arg
		}
		switch name = strings.ReplaceAll(strings.ToLower(name), "-", "_"); name {
		case "model":
			spec.Model.Model = value
		case "provider":
			spec.Provider = value
		case "base", "base_url":
			spec.BaseURL = value
		case "key", "api_key":
			if spec.Key = value; value == "-" {
				spec.Key, err = a.readKey()
			}
		case "protocol":
			spec.Protocol = value
		case "api_key_env":
			spec.APIKeyEnv = value
		case "context_window":
			spec.ContextWindow, err = provider.ParseTokens(value)
		case "max_output_tokens":
			spec.MaxOutputTokens, err = provider.ParseTokens(value)
		case "strengths":
			spec.Strengths = strings.Split(value, ",")
		default:
			return spec, protocol.Usage(i18n.Errorf("argument %d is not one of %s", i+1, "model=…, base=…, key=…, protocol=…, context_window=…, max_output_tokens=…, strengths=…, api_key_env=…"))
		}
		if err != nil {
			return spec, &config.Error{Key: name, Err: err}
		}
	}
	spec.Model.Model = cmp.Or(spec.Model.Model, a.settings.Model)
	return spec, nil
}

func (a *app) readKey() (string, error) {
	var key []byte
	var err error
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(os.Stderr, a.lang().T("API key (not shown): "))
		key, err = term.ReadPassword(stdin)
		fmt.Fprintln(os.Stderr)
	} else {
		key, err = io.ReadAll(io.LimitReader(os.Stdin, config.MaxFileSize))
	}
	if err == nil && strings.TrimSpace(config.Text(key)) == "" {
		err = i18n.Errorf("standard input is empty")
	}
	return config.Text(key), err
}
