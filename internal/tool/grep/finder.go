package grep

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
)

// A Finder finds short matches of an expression in a text of any size, at much the
// same speed whatever the text is. Matches may span lines. Goroutines may share it.
type Finder struct {
	exact   *regexp.Regexp
	needles []needle
	dfas    sync.Pool
}

// reach is the length up to which a Finder finds every match. It finds none of more
// than twice that, so two words far apart in minified code do not make one.
const reach = 1000

// MustFinder compiles an expression of the program's own, in which ^ and $ are about lines.
func MustFinder(expression string) *Finder {
	// A match is looked for with the character before it, so that \b and ^ hold
	// where the text is cut too.
	f := &Finder{exact: regexp.MustCompile(`(?s:.)((?m:` + expression + `))`)}
	re, _ := syntax.Parse(f.exact.String(), syntax.Perl) // as package regexp just has
	re = re.Simplify()
	prog, _ := syntax.Compile(re)
	f.needles, f.dfas.New = filterFor(re).needles, func() any { return newDFA(prog, true) }
	return f
}

// Find returns where the first match starts, or -1.
func (f *Finder) Find(text string) int {
	d := f.dfas.Get().(*dfa)
	defer f.dfas.Put(d)
	var window []byte
	for from := 0; from < len(text); from += reach {
		if window = append(window[:0], '\n'); from > 0 {
			window[0] = text[from-1]
		}
		// The automaton sees a match end at the character after it.
		window = append(append(window, text[from:min(len(text), from+2*reach)]...), '\n')
		hasNeedle := f.needles == nil || slices.ContainsFunc(f.needles, func(n needle) bool { return n.index(window, 0) < len(window) })
		if hasNeedle && d.find(window, 0) >= 0 {
			// One that starts further on may owe itself to the cut. The next window tells.
			if match := f.exact.FindSubmatchIndex(window[:len(window)-1]); match != nil && match[2] <= reach {
				return from + match[2] - 1
			}
		}
	}
	return -1
}
