package config

import (
	_ "embed"
	"fmt"
	"os"

	"suna/internal/i18n"
)

//go:embed template.toml
var englishTemplate string

//go:embed template.zh.toml
var chineseTemplate string

// Init writes a settings file that has the defaults and explains them. With force
// it replaces one that exists, and returns the name that the old one is kept under.
func Init(path string, lang i18n.Lang, force bool) (backup string, err error) {
	template := englishTemplate
	if lang == i18n.Zh {
		template = chineseTemplate
	}
	err = rewrite(path, false, func(text string) (string, error) {
		if isBlank(text) {
			return template, nil
		}
		if !force {
			return "", &Error{File: path, Err: i18n.Errorf("exists already; --force replaces it")}
		}
		for n := 1; ; n++ {
			backup = fmt.Sprintf("%s.%d.bak", path, n)
			if _, err := os.Lstat(backup); err != nil {
				break
			}
		}
		data, err := readFile(path)
		if err != nil {
			return "", err
		}
		return template, replace(backup, data, true)
	})
	return backup, err
}
