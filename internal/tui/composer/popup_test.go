package composer

import (
	"fmt"
	"slices"
	"testing"
)

func TestTheBestMentionsLeadHoweverLateTheyCome(t *testing.T) {
	var mentions []mention
	for n := range 500 {
		path := fmt.Sprintf("m/a/i/n/%d", n)
		mentions = append(mentions, mention{path, path})
	}
	for _, path := range []string{"domain.go", "other.go", "cmd/main.go", "main.go"} {
		mentions = append(mentions, mention{path, path})
	}
	var got []string
	for _, found := range matchMentions(mentions, "main") {
		got = append(got, found.label)
	}
	if want := []string{"main.go", "cmd/main.go", "domain.go", "m/a/i/n/0", "m/a/i/n/1"}; len(got) != 50 || !slices.Equal(got[:5], want) {
		t.Errorf("got %q", got)
	}
}
