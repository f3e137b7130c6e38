package sandbox

import (
	"path"
	"strings"
)

// KeyPlaces are where programs keep keys, passwords and cookies, below the home folder.
var KeyPlaces = []string{
	".ssh", ".gnupg", ".password-store", ".local/share/keyrings",
	".aws", ".azure", ".config/gcloud", ".oci", ".aliyun", ".kube", ".docker/config.json",
	".terraform.d/credentials.tfrc.json", ".vault-token", ".config/doctl", ".config/rclone", ".config/op",
	".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli", ".config/hub",
	".pgpass", ".my.cnf", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
	".suna/credentials.toml", // when the data folder in use is another one

	".mozilla", ".config/mozilla", ".config/google-chrome", ".config/chromium", ".config/microsoft-edge", ".config/BraveSoftware",
	"snap/firefox/common/.mozilla", "snap/chromium/common/chromium",
	"Library/Safari", "Library/Cookies", "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome",
	"Library/Application Support/Microsoft Edge", "Library/Application Support/BraveSoftware",
	"AppData/Roaming/Mozilla", "AppData/Local/Google/Chrome/User Data", "AppData/Local/Microsoft/Edge/User Data",
}

// SettingsWithKeys are files below the home folder that build tools read each time
// they start, and that may hold a key among other settings.
var SettingsWithKeys = []string{".npmrc", ".yarnrc.yml", ".m2/settings.xml", ".gradle/gradle.properties", ".cache/huggingface/token"}

// KeyShapes is a regular expression for the keys of well-known services.
const KeyShapes = `\b(?:sk|pk|rk|gsk|xai|hf|glpat|npm|gh[pousr]|github_pat|xox[abprs])[-_][\w-]{16,}` +
	`|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]*`

// IsEnvFile reports whether a file's name is that of a project's private variables,
// such as .env.local, and not of a template for them.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	rest, isDotEnv := strings.CutPrefix(name, ".env")
	isDotEnv = isDotEnv && (rest == "" || rest == "rc" || rest == "~" || strings.ContainsAny(rest[:1], ".-_"))
	if !isDotEnv && name != ".dev.vars" && path.Ext(name) != ".env" {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch word {
		case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema":
			return false
		}
	}
	return true
}
