package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"suna/internal/config"
)

func completionCommand() (cmd *cobra.Command) {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	cmd = command("completion bash|zsh|fish|powershell", "Print a completion script for a shell", func(_ context.Context, args []string) error {
		root := cmd.Root()
		switch shell, err := config.Choose("", args[0], shells); shell {
		case "bash":
			return root.GenBashCompletionV2(os.Stdout, true)
		case "zsh":
			return root.GenZshCompletion(os.Stdout)
		case "fish":
			return root.GenFishCompletion(os.Stdout, true)
		case "powershell":
			return root.GenPowerShellCompletionWithDesc(os.Stdout)
		default:
			return err
		}
	})
	cmd.ValidArgs = shells
	cmd.Example = `  source <(suna completion bash)     # in ~/.bashrc, with bash-completion installed
  source <(suna completion zsh)      # in ~/.zshrc, after compinit
  suna completion fish > ~/.config/fish/completions/suna.fish
  suna completion powershell | Out-String | Invoke-Expression`
	return cmd
}
