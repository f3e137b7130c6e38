package dialog

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestEnterDuringASearchPicksOnlyWhatMatches(t *testing.T) {
	picked := ""
	rows := func(labels ...string) (all []Row) {
		for _, label := range labels {
			all = append(all, Row{Label: label, Pick: func() tea.Cmd { picked = label; return nil }})
		}
		return all
	}
	list := &List{Search: func(*List, string) tea.Cmd { return nil }}
	list.Set(rows("pears", "apples"))
	list.Update(tea.PasteMsg{Content: "APP"})
	if list.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); picked != "apples" {
		t.Errorf("before the answer, picked %q", picked)
	}
	list.Set(rows("found by its content"))
	if list.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); picked != "found by its content" {
		t.Errorf("after the answer, picked %q", picked)
	}
}
