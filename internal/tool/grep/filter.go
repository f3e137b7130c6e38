package grep

import (
	"math"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A filter is a set of needles, one of which is in every match.
type filter struct {
	needles []needle
	cost    float64 // of using it, where running the automaton on everything is 1
	leads   bool    // every match starts with a needle
}

// Rough costs, in units of the automaton's time for one byte.
const (
	scanCost   = 0.02 // for each byte passed
	anchorCost = 8    // for each stop at an anchor
	sampleCost = 0.5  // for each sample taken
	lineCost   = 80   // for each line that goes on to the automaton
)

// filterFor returns the cheapest filter for an expression. If there is none, its
// cost is infinite.
func filterFor(re *syntax.Regexp) filter {
	best := filter{cost: math.Inf(1)}
	consider := func(f filter) {
		if f.cost < best.cost {
			best = f
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		for piece := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return !matchesByBytes(r, fold) }) {
			f := literalFilter([]byte(piece), fold)
			f.leads = strings.HasPrefix(string(re.Rune), piece)
			consider(f)
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for i, sub := range re.Sub {
			f := filterFor(sub)
			f.leads = f.leads && i == 0
			consider(f)
		}
	case syntax.OpAlternate:
		union := filter{leads: true}
		for _, sub := range re.Sub {
			f := filterFor(sub)
			union = filter{append(union.needles, f.needles...), union.cost + f.cost, union.leads && f.leads}
		}
		consider(union)
	}
	return best
}

// matchesByBytes reports whether comparing bytes finds all that r matches. It does
// not for k and s in either case, which have forms outside ASCII, nor for U+FFFD,
// which matches any invalid byte.
func matchesByBytes(r rune, fold bool) bool {
	for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
		if other >= utf8.RuneSelf || r >= utf8.RuneSelf {
			return false
		}
	}
	return r != utf8.RuneError
}

func literalFilter(text []byte, fold bool) filter {
	n := needle{text: text, fold: fold}
	rarest, chance := math.Inf(1), 1.0
	for i, c := range text {
		if fold {
			c = lower(c)
			text[i] = c
		}
		share := frequency(c)
		if share < rarest {
			rarest, n.anchor, n.offset = share, c, i
		}
		// Letters in words are far from independent.
		chance *= math.Sqrt(share)
	}
	f := filter{needles: []needle{n}, cost: scanCost + anchorCost*rarest}
	if fold && 'a' <= n.anchor && n.anchor <= 'z' {
		n.anchor -= 'a' - 'A'
		f = filter{needles: append(f.needles, n), cost: f.cost + scanCost + anchorCost*frequency(n.anchor)}
	}
	if cost := scanCost + sampleCost/float64(n.stride()); n.stride() > 0 && cost < f.cost {
		f = filter{needles: []needle{n.sampled()}, cost: cost}
	}
	f.cost += lineCost * chance * math.Sqrt(rarest)
	return f
}

// frequency estimates a byte's share of source code, logs and prose.
func frequency(c byte) float64 {
	const commonestFirst = " etrna\tiso0,cld.u/pf()m1=g\"h:2_-bxv3y4S6T5A8wECR97IkPNOLDM{}F[]*UB'G;V<>Hz&Wq#XK!jY\\+|%`ZQ$J?@^~"
	if rank := strings.IndexByte(commonestFirst, c); rank >= 0 {
		return 0.06 * math.Pow(0.945, float64(rank))
	}
	if c >= 0xc0 {
		return 0.01 // few bytes start all the characters of a script
	}
	return 0.001
}
