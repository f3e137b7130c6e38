package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/provider/catalogue"
)

// edit changes the settings file. The function sees the settings as the file has
// them at that moment, without the variables that override them for one caller.
func (s Source) edit(change func(*resolver, *config.Editor) error) error {
	s = s.withoutOverrides()
	hosts := map[string]string{}
	err := config.Edit(s.Config.Path, func(c *config.Config, e *config.Editor) error {
		s.Config = c
		r, err := s.resolver()
		if err != nil {
			return err
		}
		for provider := range r.keys {
			hosts[provider] = r.savedKeyHost(provider)
		}
		return change(r, e)
	})
	if err != nil {
		return err
	}
	return s.keepKeysAt(hosts)
}

// keepKeysAt writes down the host of each key that the settings, which implied
// it until now, would send elsewhere.
func (s Source) keepKeysAt(hosts map[string]string) (err error) {
	if s.Config, err = config.Load(s.Config.Path); err != nil {
		return err
	}
	r, err := s.resolver()
	if err != nil {
		return err
	}
	for provider, key := range r.keys {
		if host := hosts[provider]; key.Host == "" && host != "" && host != r.savedKeyHost(provider) {
			key.Host = host
			err = errors.Join(err, config.SetCredential(s.Folder.Credentials(), provider, &key))
		}
	}
	return err
}

func (s Source) withoutOverrides() Source {
	s.Env = s.Env.Without("SUNA_MODEL", "SUNA_BASE_URL", "SUNA_API_KEY", "SUNA_PROTOCOL", "SUNA_CONTEXT_WINDOW")
	return s
}

// Add saves a model and its key. If it replaces a saved model, the spec is the
// whole of it; otherwise it is laid over any of the same name. It becomes the
// default if asked, or if there is none.
func (s Source) Add(ctx context.Context, spec Spec, replaces string, activate bool) (added Choice, err error) {
	// Only its server knows whether an unlisted model takes images, and a session
	// does not wait to ask.
	if c, err := s.withoutOverrides().Choose(spec); err == nil && c.NeedsKey() == nil &&
		c.Saved == nil && spec.Strengths == nil && !c.Images && s.Describe(ctx, c.Model).Images {
		spec.Strengths = []string{"multimodal"}
	}
	err = s.edit(func(r *resolver, e *config.Editor) error {
		if spec, err = r.complete(spec); err != nil {
			return err
		}
		old := spec.name()
		if replaces != "" {
			if old, spec, err = r.replace(replaces, spec); err != nil {
				return err
			}
		}
		if added, err = r.choose(spec); err != nil {
			return err
		}
		if err := cmp.Or(r.checkKeyStays(added, spec.Key, old), added.NeedsKey()); err != nil {
			return err
		}
		m := r.settings(spec)
		if spec.BaseURL != "" {
			m.BaseURL = added.BaseURL
			// The end of a whole endpoint told its protocol, and is not saved.
			if _, implied := splitEndpoint(spec.BaseURL); implied != "" {
				m.Protocol = string(added.Protocol)
			}
		}
		added.Saved, added.Active = &m, activate || r.current == old || r.Config.ActiveModel == "" && len(r.Config.Models) == 0
		if err := r.put(e, old, m, added.Active); err != nil || spec.Key == "" {
			return err
		}
		added.KeyFrom = credentialsFile
		return config.SetCredential(r.Folder.Credentials(), m.Provider, &config.Credential{APIKey: spec.Key, Host: hostOf(added.BaseURL)})
	})
	return added, err
}

// replace readies a spec to take the place of a saved model, of which only the
// server is remembered.
func (r *resolver) replace(ref string, spec Spec) (name, Spec, error) {
	old, err := r.saved(ref)
	if err != nil {
		return old, spec, err
	}
	if old != spec.name() && r.index(spec.name()) >= 0 {
		return old, spec, mistake(i18n.English("%s is saved already; remove it first", spec.name()))
	}
	m := &r.Config.Models[r.index(old)]
	*m = config.Model{Provider: m.Provider, Model: m.Model, Protocol: m.Protocol, BaseURL: m.BaseURL}
	if old.provider != spec.Provider && spec.Key == "" && r.savedKeyHost(old.provider) == hostOf(tidyBase(spec.BaseURL)) && r.keys[spec.Provider].APIKey == "" {
		spec.Key = r.keys[old.provider].APIKey
	}
	return old, spec, nil
}

// checkKeyStays refuses a model that would take the provider's saved key to
// another server, or take its place while it is still needed.
func (r *resolver) checkKeyStays(c Choice, newKey string, old name) error {
	saved, host := r.keys[c.Provider], r.savedKeyHost(c.Provider)
	if saved.APIKey == "" || host == "" || host == hostOf(c.BaseURL) {
		return nil
	}
	others := slices.ContainsFunc(r.Config.Models, func(m config.Model) bool {
		return m.Provider == c.Provider && m.Ref() != old.String()
	})
	switch {
	case others || r.index(old) < 0 || old.provider != c.Provider:
		return mistake(i18n.English("the saved key of %s is for %s; add this model under another provider name, as in NAME/%s", c.Provider, host, c.Name))
	case newKey == "":
		return mistake(i18n.English("the saved key of %s is for %s; give the key for %s too", c.Provider, host, hostOf(c.BaseURL)))
	}
	return nil
}

// put writes a model in the place of old, or else after the others.
func (r *resolver) put(e *config.Editor, old name, m config.Model, activate bool) (err error) {
	if i := r.index(old); i >= 0 {
		err = e.Set([]string{"models", strconv.Itoa(i)}, m)
	} else {
		err = e.Append([]string{"models"}, m)
	}
	if err != nil || !activate {
		return err
	}
	return e.Set([]string{"active_model"}, m.Ref())
}

// SetDefault makes a model the one that new sessions use.
func (s Source) SetDefault(ctx context.Context, ref string) (Choice, error) {
	c, err := s.withoutOverrides().Choose(Spec{Model: config.Model{Model: ref}})
	if err == nil && c.Saved == nil {
		err = s.checkOffered(ctx, c)
	}
	if err != nil {
		return c, err
	}
	c.Active = true
	return c, s.edit(func(_ *resolver, e *config.Editor) error { return e.Set([]string{"active_model"}, c.Ref()) })
}

// checkOffered refuses a model that neither the catalogue nor its server knows,
// since any word at all can be read as a model of the current provider.
func (s Source) checkOffered(ctx context.Context, c Choice) error {
	if err := c.NeedsKey(); err != nil {
		return err
	}
	p := presetAt(c.BaseURL)
	if _, listed := catalogue.Find(p.vendor, c.Name); listed || c.Name == p.Model {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	all, _ := s.listings(ctx, c.Model) // a server that lists nothing vouches for nothing
	if find(all, c.Name).ID != "" {
		return nil
	}
	refs := map[string]string{} // by the word that a user would type
	for _, l := range all {
		refs[strings.ToLower(l.ID)] = c.Provider + "/" + l.ID
	}
	for _, m := range s.Config.Models {
		refs[m.Provider], refs[strings.ToLower(m.Model)] = cmp.Or(refs[m.Provider], m.Ref()), m.Ref()
	}
	if meant := config.Nearest(c.Name, slices.Sorted(maps.Keys(refs))); meant != "" {
		return mistake(i18n.English("there is no model %s; did you mean %s? If not, `suna provider add %s --default` saves it", c.Ref(), refs[meant], c.Ref()))
	}
	return mistake(i18n.English("%s is not saved, and its server does not list it; if the name is right, `suna provider add %s --default` saves it", c.Ref(), c.Ref()))
}

// Remove deletes a saved model. With a provider's last model goes its key, unless
// the settings are not the data folder's own, which may still need it.
func (s Source) Remove(ref string) error {
	var orphan string
	err := s.edit(func(r *resolver, e *config.Editor) error {
		n, err := r.saved(ref)
		if err != nil {
			return err
		}
		last := !slices.ContainsFunc(r.Config.Models, func(m config.Model) bool { return m.Provider == n.provider && m.Model != n.model })
		if r.current == n || last && r.current.provider == n.provider && presetNamed(n.provider).Name == "" {
			if err := e.Set([]string{"active_model"}, nil); err != nil {
				return err
			}
		} else if r.current.provider == n.provider {
			last = false
		}
		if last && r.Config.Path == r.Folder.Config() {
			orphan = n.provider
		}
		return e.Set([]string{"models", strconv.Itoa(r.index(n))}, nil)
	})
	if err != nil || orphan == "" {
		return err
	}
	return config.SetCredential(s.Folder.Credentials(), orphan, nil)
}

// saved returns the saved model that a user means.
func (r *resolver) saved(ref string) (name, error) {
	n, err := r.lookUp(ref)
	if err != nil || ref == "" || r.index(n) < 0 {
		return n, mistake(i18n.English("%q is not a model in %s; see suna provider list", ref, r.Config.Path))
	}
	return n, nil
}
