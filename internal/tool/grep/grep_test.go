package grep_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suna/internal/testenv/property"
	"suna/internal/tool/grep"
	"suna/internal/tool/textfile"
)

type viewable struct {
	*strings.Reader
	text string
}

func (v viewable) View(offset int64, size int, use func([]byte)) error {
	use([]byte(v.text[min(int(offset), len(v.text)):min(int(offset)+size, len(v.text))]))
	return nil
}

func search(p *grep.Pattern, text string, around int) (lines []string, err error) {
	err = p.Searcher(around).Search(context.Background(), viewable{strings.NewReader(text), text}, func(l grep.Line) bool {
		lines = append(lines, fmt.Sprintln(l.Number, l.MatchEnd >= 0, string(l.Text)))
		return true
	})
	return lines, err
}

// compare checks a search against package regexp, run on each line.
func compare(t rapid.TB, expression string, ignoreCase bool, text string, around int) {
	t.Helper()
	p, err := grep.Compile(expression, ignoreCase)
	if enc, _ := textfile.Detect([]byte(text), ""); err != nil || enc.Binary || enc.BOM > 0 {
		return
	}
	if ignoreCase {
		expression = "(?i)" + expression
	}
	re, err := regexp.Compile(expression)
	if err != nil {
		return
	}
	lines := slices.Collect(strings.Lines(text))
	matches := make([]bool, len(lines))
	for i := range lines {
		lines[i] = strings.TrimSuffix(strings.TrimSuffix(lines[i], "\n"), "\r")
		matches[i] = re.MatchString(lines[i])
	}
	var want []string
	for i, line := range lines {
		if slices.Contains(matches[max(i-around, 0):min(i+around+1, len(lines))], true) {
			want = append(want, fmt.Sprintln(i+1, matches[i], line))
		}
	}
	if got, err := search(p, text, around); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q in %.300q: %v\ngot  %.300q\nwant %.300q", expression, text, err, strings.Join(got, ""), strings.Join(want, ""))
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	parts := strings.Fields(`a b q Z k s qz Zq kq aa1aab aaaaaaab é É 你 . \w \W \s \S \d \b \B ^ $ \A \z [a-q] [^a] \pL \x{fffd} \r * + ? {2} {1,2} | (qz|Zk) (a|) (?i) (?s) (?m)`)
	pieces := []string{"a", "b", "q", "Q", "z", "Z", "k", "K", "\u212a", "s", "ſ", "qz", "Zq", "aa1aab", "aAaa", "aaab", "é", "É", "你", "1", " ", "\xff", "\xe4", "\r", "\n", "\n", "\r\n"}
	property.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5).Draw(t, "expression"), "")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 30, 200).Draw(t, "text"), "")
		compare(t, expression, rapid.Bool().Draw(t, "ignore case"), text, rapid.IntRange(0, 2).Draw(t, "context"))
	})
}

func TestFinderAgreesWithRegexp(t *testing.T) {
	parts := strings.Fields(`a b qz aa1aab é \w \s \n [^a] \b ^ $ (qz|b) a? \s{1,3}`)
	pieces := []string{"a", "b", "qz", "aa1aab", "é", " ", "\n", "\n", "-"}
	property.Check(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 3).Draw(t, "expression"), "") + "[a-z]" + rapid.SampledFrom(parts).Draw(t, "end")
		// The text lies across one of the places where a long one is cut.
		text := strings.Repeat("-", rapid.SampledFrom([]int{0, 980, 1980, 2999}).Draw(t, "start")) + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 40).Draw(t, "text"), "")
		want := -1
		if match := regexp.MustCompile("(?m)" + expression).FindStringIndex(text); match != nil {
			want = match[0]
		}
		if got := grep.MustFinder(expression).Find(text); got != want {
			t.Fatalf("%q in %q: got %d, want %d", expression, strings.TrimLeft(text, "-"), got, want)
		}
	})
}

func TestLargeFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	for b.Len() < 900_000 {
		length := random.IntN(3000)
		if random.IntN(200) == 0 {
			length = 200_000 // more than a chunk
		}
		for range length {
			b.WriteByte("ab"[random.IntN(2)])
		}
		b.WriteString([]string{"\n", "\n", "\r\n", "\n", "\n", "Q\n"}[random.IntN(6)])
	}
	for around := range 3 {
		compare(t, "Q", false, b.String(), 3*around)
		compare(t, "^aab", false, b.String(), around)
	}
	// This needs more states than an automaton may keep.
	compare(t, "a[ab]{12}$", false, b.String()[:60_000], 1)
}

func TestAFileLargeEnoughToBeShared(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var b strings.Builder
	b.WriteString(strings.Repeat(strings.Repeat("-", 999)+"\n", 4000))
	for b.Len() < 14<<20 {
		length := []int{0, 40, 20_000, 90_000}[random.IntN(4)]
		if random.IntN(60) == 0 {
			length = 600_000 // more than a section
		}
		b.WriteString(strings.Repeat("x", random.IntN(length+1)))
		if random.IntN(25) == 0 {
			b.WriteString("Qz")
		}
		b.WriteString([]string{"\n", "\r\n", "y\n"}[random.IntN(3)])
	}
	for _, around := range []int{0, 1, 4} {
		compare(t, "Qz", false, b.String()+"Qz", around)
	}
	compare(t, "^$", false, b.String(), 1)
}

func TestALineLongerThanTheBuffer(t *testing.T) {
	p, _ := grep.Compile("NEEDLE", false)
	var numbers []int
	text := "one\n" + strings.Repeat("x", 70<<20) + "NEEDLE\nthree\nNEEDLE"
	err := p.Searcher(0).Search(t.Context(), strings.NewReader(text), func(l grep.Line) bool {
		numbers = append(numbers, l.Number)
		return true
	})
	if err != nil || !slices.Equal(numbers, []int{2, 4}) {
		t.Errorf("matched lines %v, %v", numbers, err)
	}
}

func TestEncodings(t *testing.T) {
	p, _ := grep.Compile("^é$", false)
	for _, text := range []string{"\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9"} {
		if got, err := search(p, text, 0); len(got) != 1 {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
	if _, err := search(p, "é\n\x00", 0); !errors.Is(err, textfile.ErrBinary) {
		t.Errorf("in a binary: %v", err)
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, expression := range []string{"f(", `a\nb`, "(?=a)", strings.Repeat("[ab]{1000}", 30)} {
		if _, err := grep.Compile(expression, false); err == nil {
			t.Errorf("%.20q was accepted", expression)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add(`\bfoo(Bar|Q)+$`, "a fooQ\r\nfoo\n", true, uint8(1))
	f.Add(`a little tree`, "a little a Little tree\na little tree", true, uint8(0))
	f.Add(`^[^a]*é`, "bé\xff\naé", false, uint8(0))
	f.Fuzz(func(t *testing.T, expression, text string, ignoreCase bool, around uint8) {
		compare(t, expression, ignoreCase, text, int(around%4))
	})
}
