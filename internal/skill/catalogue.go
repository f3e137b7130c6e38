package skill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"suna/internal/rank"
)

const (
	catalogueBudget = 4000 // bytes
	mostMatches     = 10
)

// Catalogue lists skills for a prompt. Past its budget it shortens descriptions,
// and then leaves the last skills to be searched for.
func Catalogue(skills []*Skill) string {
	if len(skills) == 0 {
		return ""
	}
	var lines string
	var listed int
	for _, width := range []int{longestDescription, 300, 160, 80} {
		if lines, listed = list(skills, width, catalogueBudget); listed == len(skills) {
			break
		}
	}
	if listed < len(skills) {
		lines += fmt.Sprintf("There are %d more. To find one for a task, give activate_skill a few keywords in place of a name.\n", len(skills)-listed)
	}
	return "<available_skills>\n" + lines + "</available_skills>"
}

// list writes a line for each skill until a budget is spent.
func list(skills []*Skill, width, budget int) (lines string, listed int) {
	var b strings.Builder
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ")
	for _, s := range skills {
		line := s.Name + ": " + escape.Replace(shorten(s.Description, width)) + "\n"
		if b.Len()+len(line) > budget {
			break
		}
		b.WriteString(line)
		listed++
	}
	return b.String(), listed
}

func shorten(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Search lists the skills that best match a few words, or returns "".
func Search(skills []*Skill, query string) string {
	items := make([]rank.Item, len(skills))
	for i, s := range skills {
		items[i] = rank.Item{Name: s.Name, Text: s.Description}
	}
	scores := rank.Scores(query, items)
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var best []*Skill
	for _, i := range order[:min(len(order), mostMatches)] {
		best = append(best, skills[i])
	}
	lines, _ := list(best, 300, catalogueBudget)
	return lines
}
