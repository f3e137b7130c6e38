package remote

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
)

// An Owner is whom a sandbox is for.
type Owner struct {
	Account string `json:"account"`
	Project string `json:"project"` // the folder on the user's own machine
}

// Name is the name of the owner's sandbox, in a form that every back end accepts.
func (o Owner) Name() string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(path.Base(strings.ReplaceAll(o.Project, `\`, "/"))), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	sum := sha256.Sum256([]byte(o.Account + "\x00" + o.Project))
	return strings.ReplaceAll(fmt.Sprintf("suna-%.24s-%x", slug, sum[:8]), "--", "-")
}

// The labels with which a back end marks whom a sandbox is for.
const (
	AccountLabel = "suna.account"
	ProjectLabel = "suna.project"
)

// OwnerOf returns whom a sandbox with some labels is for.
func OwnerOf(labels map[string]string) Owner {
	return Owner{Account: labels[AccountLabel], Project: labels[ProjectLabel]}
}

// An Entry is a sandbox that exists.
type Entry struct {
	Owner
	State string // in the back end's own word
	Place string // where on the back end it is, if that is not plain from its name
}

// ErrNoSandbox is the error for removing a sandbox that does not exist.
var ErrNoSandbox = errors.New("there is no such sandbox")

// A Backend makes and keeps sandboxes. Making a Backend contacts nobody.
type Backend interface {
	// Key is the same for back ends that lead to the same sandboxes.
	Key() string
	// Connect creates or starts an owner's sandbox if need be, and returns a
	// connection that has been settled.
	Connect(ctx context.Context, owner Owner) (*Conn, error)
	// List returns an account's sandboxes.
	List(ctx context.Context, account string) ([]Entry, error)
	// Remove deletes a sandbox, and reports whether its files went with it.
	Remove(ctx context.Context, owner Owner) (erased bool, err error)
}
