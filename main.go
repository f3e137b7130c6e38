// Suna is an AI agent for the terminal that you can walk away from.
package main

import (
	"os"

	"suna/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
