package sandbox

// BrowserProfiles are where browsers keep cookies and saved passwords, below the
// home folder.
var BrowserProfiles = []string{
	".mozilla", ".config/mozilla", ".config/google-chrome", ".config/chromium", ".config/microsoft-edge", ".config/BraveSoftware",
	"snap/firefox/common/.mozilla", "snap/chromium/common/chromium",
	"Library/Safari", "Library/Cookies", "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome",
	"Library/Application Support/Microsoft Edge", "Library/Application Support/BraveSoftware",
	"AppData/Roaming/Mozilla", "AppData/Local/Google/Chrome/User Data", "AppData/Local/Microsoft/Edge/User Data",
}
