package provider

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"suna/internal/config"
)

func TestAddDefaultRemove(t *testing.T) {
	base := serve(t, pages{"/v1/models": `{"data":[{"id":"eyes","capabilities":{"vision":true}},{"id":"d"}]}`})
	s := source(t, "# mine\n", "", "SUNA_MODEL=x/y,SUNA_BASE_URL="+serve(t, pages{})+",SUNA_API_KEY=passing")
	expect := func(err error, want string) {
		t.Helper()
		s = reload(t, s)
		keys, _, _ := config.LoadCredentials(s.Folder.Credentials())
		got := s.Config.ActiveModel
		for _, m := range s.Config.Models {
			got += strings.ReplaceAll(fmt.Sprintf(" %s@%s:%s%v", m.Ref(), m.BaseURL, m.Protocol, m.Strengths), base, "BASE")
		}
		if got += fmt.Sprint(" ", keys); err != nil && !strings.Contains(err.Error(), want) || err == nil && got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	add := func(ref, base, key, replaces string) error {
		_, err := s.Add(t.Context(), Spec{config.Model{Model: ref, BaseURL: base}, key}, replaces, false)
		return err
	}
	expect(add("lab/a", base+"/v1/responses", "k", ""), "lab/a lab/a@BASE/v1:openai_responses[] map[lab:{k 127.0.0.1 <nil>}]")
	expect(add("eyes", "", "", ""), "lab/a lab/a@BASE/v1:openai_responses[] lab/eyes@BASE/v1:openai_responses[multimodal] map[lab:{k 127.0.0.1 <nil>}]")
	expect(add("lab/b", strings.Replace(base, "127.0.0.1", "localhost", 1), "other", ""), "the saved key of lab is for 127.0.0.1")
	expect(add("deepseek/deepseek-v4-pro", "", "", ""), "needs an API key")
	expect(add("lab/eyes", "", "", "lab/a"), "is saved already")
	expect(s.Remove("lab/eyes"), "lab/a lab/a@BASE/v1:openai_responses[] map[lab:{k 127.0.0.1 <nil>}]")
	expect(add("lab/c", "", "new", "lab/a"), "lab/c lab/c@BASE/v1:openai_responses[] map[lab:{new 127.0.0.1 <nil>}]")
	_, err := s.SetDefault(t.Context(), "eyse")
	expect(err, "there is no model lab/eyse; did you mean lab/eyes?")
	_, err = s.SetDefault(t.Context(), "deepseek")
	expect(err, "needs an API key")
	_, err = s.SetDefault(t.Context(), "d")
	expect(err, "lab/d lab/c@BASE/v1:openai_responses[] map[lab:{new 127.0.0.1 <nil>}]")
	expect(s.Remove("lab/d"), "is not a model in")
	expect(s.Remove("c"), " map[]")

	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() {
			if err := add(fmt.Sprint("p", i, "/m"), base, "k", ""); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	if models, err := reload(t, s).Models(); err != nil || len(models) != 9 || len(s.Keys()) != 2 {
		t.Errorf("got %q, %v", refs(models), err)
	}
}

func TestRemovingAModelDoesNotMoveAKey(t *testing.T) {
	s := source(t, saved("openai", "x", "base_url = 'other.test'")+saved("openai", "y"), "openai.api_key = 'saved'", "")
	if err := s.Remove("openai/y"); err != nil {
		t.Fatal(err)
	}
	if m, err := reload(t, s).Resolve("openai/x"); err != nil || m.APIKey != "" || !slices.Equal(s.Keys(), []string{"saved"}) {
		t.Errorf("got %+v, %v", m, err)
	}
}
