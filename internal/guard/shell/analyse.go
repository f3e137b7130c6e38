package shell

// Analyse returns every command that a script may run.
func Analyse(_ World, script string) []Command {
	return []Command{{Text: script, Nature: Changes}}
}
