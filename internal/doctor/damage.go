package doctor

import (
	"path/filepath"
	"strings"

	"suna/internal/config"
	"suna/internal/dbfile"
	"suna/internal/i18n"
)

// Damage returns a warning for each damaged database that is kept in a data folder.
func Damage(folder config.Folder) (warnings []string) {
	for _, path := range dbfile.Kept(string(folder)) {
		warnings = append(warnings, damageReport(path))
	}
	return warnings
}

func damageReport(kept string) string {
	if strings.HasPrefix(filepath.Base(kept), "undo") {
		return i18n.English("The undo history was damaged, so earlier turns cannot be undone. It is kept as %s; move or delete that file to end this warning.", kept)
	}
	return i18n.English("The database was damaged. What could be read was carried over, but sessions or memories may be missing. It is kept as %s; move or delete that file to end this warning.", kept)
}
