package daemon

import (
	"time"

	"suna/internal/doctor"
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
func (d *Daemon) damageWarnings() []string {
	if d.tenant != nil {
		return nil // the folder is the operator's
	}
	return doctor.Damage(d.folder)
}
