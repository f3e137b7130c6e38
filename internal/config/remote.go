package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"suna/internal/i18n"
)

// SSH is the [sandbox.ssh] table.
type SSH struct {
	Host string   `toml:"host,omitempty" json:"host,omitempty"`
	Args []string `toml:"args,omitempty" json:"args,omitempty"`
	Dir  string   `toml:"dir,omitempty" json:"dir,omitempty"`
	// Accounts gives accounts of a team server logins of their own, by name.
	Accounts map[string]Login `toml:"accounts,omitempty" json:"accounts,omitempty"`
}

// A Login is one [sandbox.ssh.accounts.NAME] table.
type Login struct {
	Host string   `toml:"host,omitempty" json:"host,omitempty"`
	Args []string `toml:"args,omitempty" json:"args,omitempty"`
	Dir  string   `toml:"dir,omitempty" json:"dir,omitempty"`
}

// For returns an account's login. What that leaves out comes from the main table.
func (s SSH) For(account string) Login {
	own := s.Accounts[account]
	if own.Args == nil {
		own.Args = s.Args
	}
	return Login{cmp.Or(own.Host, s.Host), own.Args, cmp.Or(own.Dir, s.Dir)}
}

// Docker is the [sandbox.docker] table.
type Docker struct {
	Command string   `toml:"command,omitempty" json:"command,omitempty"`
	Image   string   `toml:"image,omitempty" json:"image,omitempty"`
	User    string   `toml:"user,omitempty" json:"user,omitempty"`
	Args    []string `toml:"args,omitempty" json:"args,omitempty"` // for creating the container
	Dir     string   `toml:"dir,omitempty" json:"dir,omitempty"`
}

// Daytona is the [sandbox.daytona] table.
type Daytona struct {
	BaseURL  string `toml:"base_url,omitempty" json:"base_url,omitempty"`
	Snapshot string `toml:"snapshot,omitempty" json:"snapshot,omitempty"`
	User     string `toml:"user,omitempty" json:"user,omitempty"`
	Target   string `toml:"target,omitempty" json:"target,omitempty"`       // the region
	AutoStop *int   `toml:"auto_stop,omitempty" json:"auto_stop,omitempty"` // minutes; 0 is never
	Dir      string `toml:"dir,omitempty" json:"dir,omitempty"`
}

// DaytonaKeyVar holds the key for Daytona, unless credentials.toml does.
const DaytonaKeyVar = "DAYTONA_API_KEY"

func (s *Sandbox) checkRemote(k checker) {
	login := func(k checker, host, dir *string) {
		trim(host, dir)
		k.require(!strings.HasPrefix(*host, "-") && !strings.ContainsAny(*host, " \t\n"), "host", i18n.English("must be one word such as user@machine; options go in args"))
	}
	login(k.in("ssh"), &s.SSH.Host, &s.SSH.Dir)
	for _, name := range slices.Sorted(maps.Keys(s.SSH.Accounts)) {
		own := s.SSH.Accounts[name]
		login(k.in("ssh", "accounts", name), &own.Host, &own.Dir)
		s.SSH.Accounts[name] = own
	}
	trim(&s.Docker.Command, &s.Docker.Image, &s.Docker.User, &s.Docker.Dir)
	trim(&s.Daytona.BaseURL, &s.Daytona.Snapshot, &s.Daytona.User, &s.Daytona.Target, &s.Daytona.Dir)
	k.in("daytona").require(s.Daytona.AutoStop == nil || *s.Daytona.AutoStop >= 0, "auto_stop", i18n.English("is in minutes, or 0 for never"))
}
