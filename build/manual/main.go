// Manual writes the man pages and completion scripts of a release into a folder.
// It is a program of its own, so that Suna need not carry the generator.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"suna/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual FOLDER")
	}
	if err := write(filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")); err != nil {
		log.Fatal(err)
	}
}

func write(man, completions string) error {
	for _, dir := range []string{man, completions} {
		// A command that has gone must leave no page behind.
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Suna", Manual: "Suna"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "suna.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_suna")),
		root.GenFishCompletionFile(filepath.Join(completions, "suna.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "suna.ps1")),
	)
}
