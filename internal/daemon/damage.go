package daemon

import (
	"path/filepath"
	"strings"
	"time"

	"suna/internal/dbfile"
	"suna/internal/i18n"
	"suna/internal/store"
)

// watchForDamage has the daemon stop rather than write on in a damaged database.
// The next one replaces it.
func (d *Daemon) watchForDamage(db *store.DB) {
	const forAnswer = 200 * time.Millisecond // to reach whoever met the damage
	d.undo.OnDamage = func() { time.AfterFunc(forAnswer, d.stop) }
	db.OnDamage(d.undo.OnDamage)
}

// damageWarnings are repeated for as long as a damaged file is kept, since
// whoever met the damage may have been a script.
func (d *Daemon) damageWarnings() (warnings []string) {
	if d.tenant != nil {
		return nil // the folder is the operator's
	}
	for _, path := range dbfile.Kept(string(d.folder)) {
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
