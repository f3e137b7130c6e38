package local

import (
	"cmp"
	"path/filepath"

	"suna/internal/config"
)

func findShell(env config.Env) (name, path string) {
	system := filepath.Join(cmp.Or(env.Get("SystemRoot"), `C:\Windows`), "System32")
	if path := lookPath(env, "pwsh"); path != "" {
		return "pwsh", path
	}
	if path := executable(env, filepath.Join(system, `WindowsPowerShell\v1.0\powershell.exe`)); path != "" {
		return "powershell", path
	}
	return "cmd", filepath.Join(system, "cmd.exe")
}

func shellArgs(shell, script string) []string {
	if shell == "cmd" {
		return []string{shell, "/d", "/s", "/c", script}
	}
	// PowerShell would print in the console's code page, and report any failure as 1.
	const before = "[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false); $ProgressPreference = 'SilentlyContinue'; "
	const after = "\nif (!$?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
	return []string{shell, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", before + script + after}
}
