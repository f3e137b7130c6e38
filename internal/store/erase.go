package store

import "github.com/jackc/pgx/v5"

// An EraseJob finishes what EraseUser or EraseAccount began, once the nodes have
// dropped the runs and clients that could still write.
type EraseJob struct {
	Owner      // with no Member, the whole account
	First bool // as in Account
}

// Kind implements river.JobArgs.
func (EraseJob) Kind() string { return "erase" }

// EraseUser locks a user out and deletes all that the user stored. What the user
// spent still counts toward the account's budget.
func (pg *Postgres) EraseUser(o Owner) error {
	if o.Member == "" {
		return mistake(noUser(o))
	} else if err := pg.RemoveUser(o); err != nil {
		return err
	}
	return pg.erase(EraseJob{Owner: o})
}

// EraseAccount locks an account's users out and deletes all that it stored. Its
// sandboxes are left to its job, since only a node can reach them.
func (pg *Postgres) EraseAccount(name string) error {
	account, err := pg.Account(name)
	if err != nil {
		return err
	}
	return pg.erase(EraseJob{Owner{Account: name}, account.First})
}

// erase commits the job with the lock-out, so that the deleting is finished whatever happens.
func (pg *Postgres) erase(job EraseJob) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE accounts SET removed = true WHERE name = $1 AND $2 = ''`, job.Account, job.Member)
	batch.Queue(`UPDATE users SET removed = true, erased = true WHERE account = $1 AND $2 IN (name, '')`, job.Account, job.Member)
	batch.Queue(`UPDATE tokens SET revoked = true WHERE account = $1 AND $2 IN (member, '')`, job.Account, job.Member)
	if err := pg.commitWith(job, batch); err != nil {
		return err
	}
	return pg.DeleteRows(job.Owner)
}

// DeleteRows deletes what a member has in any table or, with no Member, what an account has.
func (pg *Postgres) DeleteRows(of Owner) error {
	tables, err := read(pg.For(operator), stmt(`SELECT oid::regclass::text FROM pg_class c WHERE relnamespace = 'suna'::regnamespace AND relrowsecurity
		AND ($1 = '' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'member')) ORDER BY oid`, of.Member), column[string])
	if err != nil {
		return err
	}
	var statements []statement
	for _, table := range tables {
		statements = append(statements, stmt(`DELETE FROM `+table)) // row-level security says which rows
	}
	owners, err := read(pg.For(operator), stmt(`SELECT account, name FROM users WHERE account = $1 AND $2 IN (name, '')`, of.Account, of.Member), ownerFields)
	for i := 0; i < len(owners) && err == nil; i++ {
		err = pg.For(owners[i]).write(statements...)
	}
	return err
}

// Erased returns the erased users of some accounts.
func (pg *Postgres) Erased(accounts []string) ([]Owner, error) {
	return read(pg.For(operator), stmt(`SELECT account, name FROM users WHERE account = ANY ($1) AND erased`, accounts), ownerFields)
}

func ownerFields(o *Owner) []any { return []any{&o.Account, &o.Member} }
