package main

import "path/filepath"

// packages are the peers, as npm names them.
var packages = []string{
	"@openai/codex@0.177.4", "@anthropic-ai/claude-code@2.1.358", "@earendil-works/pi-coding-agent@1.11.0", "opencode-ai@1.19.5",
}

// An agent is a program to measure. In env and files, $URL stands for the
// scripted model, $DIR for the project and $HOME for the home folder.
type agent struct {
	name        string
	command     []string
	headless    []string // arguments before a prompt
	tui, resume []string
	shell, key  string // its tool for commands, and that tool's argument
	env         []string
	files       map[string]string // in the home folder
	size        int               // how much it has of everything, where Suna is measured against itself
}

// agents has Suna first, with its sandbox, undo and durable log on. The peers
// have their fastest settings: no sandbox and no snapshots.
func agents(work, modules string) []agent {
	claude := agent{
		name:    "claude",
		command: []string{filepath.Join(modules, "@anthropic-ai/claude-code-linux-x64/claude"), "--allowedTools=Bash,Read", "--permission-mode=default"},
		// Its TUI does not continue a headless session, so it has no resume.
		headless: []string{"-p"}, shell: "Bash", key: "command",
		env: []string{"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=x", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1",
			"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1"},
		files: map[string]string{".claude.json": `{"hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": {"approved": ["x"], "rejected": []},
			"projects": {"$DIR": {"hasTrustDialogAccepted": true}}}`},
	}
	bare := claude
	bare.name, bare.command = "claude-bare", append(claude.command[:3:3], "--bare")
	return []agent{{
		name:     "suna",
		command:  []string{filepath.Join(work, "suna"), "--guard", "auto"},
		headless: []string{"run"}, resume: []string{"resume", "latest"}, shell: "exec", key: "command",
		files: map[string]string{".suna/config.toml": "[[models]]\nprovider = 'bench'\nmodel = 'model'\nbase_url = '$URL/v1'\ncontext_window = 1000000\n"},
	}, {
		name:     "codex",
		command:  []string{filepath.Join(modules, "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex")},
		headless: []string{"exec"}, tui: []string{"--no-daemon"}, resume: []string{"--no-daemon", "resume", "--last", "--include-non-interactive"},
		shell: "exec_command", key: "cmd", env: []string{"BENCH_API_KEY=x"},
		files: map[string]string{".codex/config.toml": `model = "bench-model"
			model_provider = "bench"
			model_context_window = 1000000
			approval_policy = "never"
			sandbox_mode = "danger-full-access"
			allow_login_shell = false
			check_for_update_on_startup = false
			analytics.enabled = false
			feedback.enabled = false
			features = { plugins = false, apps = false, shell_snapshot = false, daemon_updates = false }
			model_providers.bench = { name = "bench", base_url = "$URL/v1", wire_api = "responses", env_key = "BENCH_API_KEY" }
			projects."$DIR".trust_level = "trusted"`},
	}, claude, bare, {
		name:     "pi",
		command:  []string{"node", filepath.Join(modules, "@earendil-works/pi-coding-agent/dist/bundle/cli.js"), "--model", "bench/model"},
		headless: []string{"-p"}, resume: []string{"--continue"}, shell: "bash", key: "command",
		env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1", "NODE_COMPILE_CACHE=$HOME/.node-cache"},
		files: map[string]string{".pi/agent/models.json": `{"providers": {"bench": {"baseUrl": "$URL/v1", "api": "openai-completions", "apiKey": "x",
			"models": [{"id": "model", "contextWindow": 1000000}]}}}`},
	}, {
		name:     "opencode",
		command:  []string{filepath.Join(modules, "opencode-linux-x64/bin/opencode")},
		headless: []string{"run"}, resume: []string{"--continue"}, shell: "bash", key: "command",
		env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_PURE=1", "npm_config_offline=true"},
		files: map[string]string{".config/opencode/opencode.json": `{"model": "bench/model", "autoupdate": false, "share": "disabled", "snapshot": false,
			"permission": "allow", "enabled_providers": ["bench"], "provider": {"bench": {"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "$URL/v1", "apiKey": "x"}, "models": {"model": {"limit": {"context": 1000000, "output": 32000}}}}}}`},
	}}
}
