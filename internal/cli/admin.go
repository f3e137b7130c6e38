package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/store"
)

// An admin is one launch of `suna admin`, which works on the database itself.
type admin struct {
	*app
	db            *store.Postgres
	account, user string
	cost, tokens  string
	yes, erase    bool
}

func (a *app) adminCommand() *cobra.Command {
	ad := &admin{app: a}
	group := func(name, short string, commands ...*cobra.Command) *cobra.Command {
		return command(name, short, nil, commands...)
	}
	inAccount := func(cmd *cobra.Command) *cobra.Command {
		cmd.Flags().StringVar(&ad.account, "account", "", "in the account `NAME`")
		cmd.PreRunE = func(*cobra.Command, []string) error {
			if ad.account == "" && cmd.CommandPath() != "suna admin token list" {
				return protocol.Usage(i18n.Errorf("this command needs --account NAME"))
			}
			return nil
		}
		return cmd
	}
	create := ad.command("create NAME", "Create an account with a first user, its owner", ad.createAccount)
	create.Flags().StringVar(&ad.user, "user", "", "name that user `NAME` (default owner)")
	budget := ad.command("budget NAME", "Limit what an account spends in a calendar month", ad.setBudget)
	budget.Flags().StringVar(&ad.cost, "usd", "", "an `AMOUNT` of US dollars, or none")
	budget.Flags().StringVar(&ad.tokens, "tokens", "", "a `NUMBER` of tokens, or none")
	token := inAccount(ad.command("create", "Print a new token, which is not stored", ad.createToken))
	token.Flags().StringVar(&ad.user, "user", "", "for the user `NAME` (default: the account's owner)")
	remove := ad.command("remove NAME", "Delete an account with all that it stored, and its sandboxes", ad.removeAccount)
	removeUser := inAccount(ad.command("remove NAME", "Revoke a user's tokens and stop their runs", ad.removeUser))
	removeUser.Flags().BoolVar(&ad.erase, "erase", false, "also delete all that the user stored")
	reset := ad.command("reset", "Delete the members' MCP servers, whose key is lost", ad.resetKey)
	addYesFlag(remove, &ad.yes)
	addYesFlag(reset, &ad.yes)
	return group("admin", "Manage the accounts of the team server at SUNA_DATABASE_URL",
		group("account", "Accounts and their budgets", create, budget, remove,
			ad.command("list", "List the accounts, with what they have spent this month", ad.listAccounts)),
		group("user", "The users of an account",
			inAccount(ad.command("add NAME", "Add a user", ad.addUser)),
			removeUser,
			inAccount(ad.command("list", "List the users", ad.listUsers))),
		group("token", "The tokens with which users connect", token,
			inAccount(ad.command("list", "List the tokens' IDs", ad.listTokens)),
			ad.command("revoke ID", "Revoke a token, and end its connections", ad.revokeToken)),
		group("key", "The key in "+store.KeyVar+", which seals members' secrets", reset),
	)
}

// Names and IDs are in lower case, however they are typed.
func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (ad *admin) owner(user string) store.Owner {
	return store.Owner{Account: ad.account, Member: user}
}

// command makes a command with the one argument that its usage names, or none.
func (ad *admin) command(use, short string, run func(arg string) error) *cobra.Command {
	return command(use, short, func(ctx context.Context, args []string) error {
		url, err := ad.databaseURL()
		if err != nil {
			return err
		}
		if ad.db, err = store.OpenPostgres(ctx, url); err != nil {
			return err
		}
		defer ad.db.Close()
		ad.account, ad.user = fold(ad.account), fold(ad.user)
		return run(fold(strings.Join(args, "")))
	})
}

// tell says what a command did, unless it failed. Only tokens and lists go to stdout.
func tell(err error, message string) error {
	if err == nil {
		fmt.Fprintln(os.Stderr, plain.Line(message))
	}
	return err
}

// sure asks before something is deleted for good, unless --yes has answered.
func (ad *admin) sure(question string) error {
	if ad.yes {
		return nil
	}
	return ad.confirm(context.Background(), question)
}

func (ad *admin) createAccount(name string) error {
	return tell(ad.db.CreateAccount(name, cmp.Or(ad.user, "owner")), ad.lang().T("Created the account %s. Next: suna admin token create --account %s", name, name))
}

func (ad *admin) removeAccount(name string) error {
	if _, err := ad.db.Account(name); err != nil {
		return err
	}
	if err := ad.sure(ad.lang().T("Delete the sessions, memory, skills and sandboxes of %s for good?", name)); err != nil {
		return err
	}
	return tell(ad.db.EraseAccount(name), ad.lang().T("Deleted the account %s. A node now removes its sandboxes.", name))
}

func (ad *admin) addUser(name string) error {
	return tell(ad.db.AddUser(ad.owner(name)), ad.lang().T("Added %s. Next: suna admin token create --account %s --user %s", name, ad.account, name))
}

func (ad *admin) removeUser(name string) error {
	if ad.erase {
		return tell(ad.db.EraseUser(ad.owner(name)), ad.lang().T("Removed the user %s, with all that they stored.", name))
	}
	return tell(ad.db.RemoveUser(ad.owner(name)), ad.lang().T("Removed the user %s.", name))
}

func (ad *admin) resetKey(string) error {
	if err := ad.sure(ad.lang().T("Delete every member's MCP servers for good?")); err != nil {
		return err
	}
	return tell(ad.db.ResetKey(), ad.lang().T("Deleted the members' MCP servers. Nodes can now start with a new key."))
}

func (ad *admin) revokeToken(id string) error {
	return tell(ad.db.RevokeToken(id), ad.lang().T("Revoked the token %s.", id))
}

func (ad *admin) setBudget(name string) error {
	account, err := ad.db.Account(name)
	if err != nil {
		return err
	}
	budget := account.Budget
	if fold(ad.cost) == "none" {
		budget.Cost = nil
	} else if cost, err := strconv.ParseFloat(strings.TrimPrefix(fold(ad.cost), "$"), 64); err == nil && cost >= 0 && !math.IsInf(cost, 0) {
		budget.Cost = &cost
	} else if ad.cost != "" || ad.tokens == "" {
		return protocol.Usage(i18n.Errorf("give --usd an amount such as 50, --tokens a number such as 2000k, or either none"))
	}
	if fold(ad.tokens) == "none" {
		budget.Tokens = nil
	} else if ad.tokens != "" {
		tokens, err := provider.ParseTokens(ad.tokens)
		if err != nil && fold(ad.tokens) != "0" {
			return protocol.Usage(err)
		}
		budget.Tokens = new(int64(tokens))
	}
	return tell(ad.db.SetBudget(name, budget), ad.lang().T("Set the budget of %s.", name))
}

func (ad *admin) listAccounts(string) error {
	names, err := ad.db.AccountNames()
	accounts := make([]store.Account, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		accounts[i], err = ad.db.Account(names[i])
	}
	if err != nil {
		return err
	}
	return ad.report(accounts, func(w io.Writer) {
		fmt.Fprintln(w, ad.lang().T("ACCOUNT\tOWNER\tUSD\tTOKENS"))
		for _, a := range accounts {
			cost, tokens := fmt.Sprintf("%.2f", a.Spent.Cost), fmt.Sprint(a.Spent.Tokens)
			if a.Budget.Cost != nil {
				cost += fmt.Sprintf(" / %.2f", *a.Budget.Cost)
			}
			if a.Budget.Tokens != nil {
				tokens += fmt.Sprint(" / ", *a.Budget.Tokens)
			}
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", a.Name, a.Owner, cost, tokens)
		}
	})
}

func (ad *admin) listUsers(string) error {
	users, err := ad.db.Users(ad.account)
	if err != nil {
		return err
	}
	return ad.report(users, func(w io.Writer) {
		for _, u := range users {
			fmt.Fprintln(w, u.Name+noted(u.Removed, ad.lang().T("removed"))+noted(u.Erased, ad.lang().T("erased")))
		}
	})
}

func noted(so bool, note string) string {
	if so {
		return "\t" + note
	}
	return ""
}

func (ad *admin) createToken(string) error {
	account, err := ad.db.Account(ad.account)
	if err != nil {
		return err
	}
	var made struct {
		ID    string `json:"id"`
		Token string `json:"token"`
	}
	user := cmp.Or(ad.user, account.Owner)
	if made.ID, made.Token, err = ad.db.CreateToken(ad.owner(user)); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, ad.lang().T("The token %s, for %s of %s. It cannot be shown again.", made.ID, user, ad.account))
	return ad.report(made, func(w io.Writer) { fmt.Fprintln(w, made.Token) })
}

func (ad *admin) listTokens(string) error {
	tokens, err := ad.db.Tokens(ad.account)
	if err != nil {
		return err
	}
	return ad.report(tokens, func(w io.Writer) {
		fmt.Fprintln(w, ad.lang().T("ID\tACCOUNT\tUSER\tCREATED"))
		for _, t := range tokens {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s%s\n", t.ID, t.Account, t.User, t.Created.Local().Format(time.DateTime), noted(t.Revoked, ad.lang().T("revoked")))
		}
	})
}
