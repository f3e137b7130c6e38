package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa finds matching lines with one table look-up per byte, where package
// regexp would take some fifty times as long. Its states are sets of the compiled
// program's instructions, and are made when the text first needs them.
type dfa struct {
	prog *syntax.Prog
	// spansLines makes a newline a character like any other.
	spansLines bool
	// table has a row of 256 for each state, which is named by its row's offset.
	table  []int32
	wide   map[wideStep]int32 // steps on characters outside ASCII
	states []state
	byKey  map[string]int32

	visited []uint32 // by instruction: the last round that reached it
	round   uint32
}

// What a table holds in place of a state.
const (
	unknown int32 = -1
	matched int32 = -2 // a match ended before this character
)

// The states in which no match is under way.
const (
	atLineStart int32 = iota << 8
	afterWord
	afterOther
)

// These bound an automaton's memory, to about 4 MB: when full, it starts afresh.
const (
	maxStates    = 2000
	maxWideSteps = 50_000
)

type wideStep struct {
	from int32
	on   rune
}

type state struct {
	waiting []uint32 // instructions to try at the next character
	// previous stands for the last character, as far as ^ and \b care: -1 at the
	// start of a line, else 'a' or ' '.
	previous rune
}

func newDFA(prog *syntax.Prog, spansLines bool) *dfa {
	d := &dfa{prog: prog, spansLines: spansLines, visited: make([]uint32, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.states = d.table[:0], d.states[:0]
	d.wide, d.byKey = map[wideStep]int32{}, map[string]int32{}
	for _, previous := range []rune{-1, 'a', ' '} {
		d.intern(state{previous: previous})
	}
}

// find returns where the first match from an offset on ends, or -1. The text is
// whole lines, each ending in LF or CRLF.
func (d *dfa) find(text []byte, from int) int {
	at, table := afterOther, d.table
	if from == 0 || text[from-1] == '\n' {
		at = atLineStart
	} else if syntax.IsWordChar(rune(text[from-1])) {
		at = afterWord
	}
	for i := from; i < len(text); {
		next := table[int(at)+int(text[i])]
		if next >= 0 {
			at = next
			i++
			continue
		}
		size := 1
		if next == unknown {
			next, size = d.slowStep(at, text[i:])
			table = d.table
		}
		if next == matched {
			return i
		}
		at = next
		i += size
	}
	return -1
}

// slowStep takes a step that the table cannot hold, or does not yet.
func (d *dfa) slowStep(from int32, text []byte) (next int32, size int) {
	r, size := utf8.DecodeRune(text)
	if r == '\r' && text[1] == '\n' {
		r, size = '\n', 2
	}
	inTable := r < utf8.RuneSelf && r != '\r' // what CR means depends on the next byte
	if inTable {
		next = d.table[from+r]
	} else if cached, ok := d.wide[wideStep{from, r}]; ok {
		next = cached
	} else {
		next = unknown
	}
	if next != unknown {
		return next, size
	}
	if len(d.states) >= maxStates || len(d.wide) >= maxWideSteps {
		current := d.states[from>>8]
		d.reset()
		from = d.intern(current)
	}
	if next = d.step(d.states[from>>8], r); inTable {
		d.table[from+r] = next
	} else {
		d.wide[wideStep{from, r}] = next
	}
	return next, size
}

// step runs the program over one character.
func (d *dfa) step(from state, r rune) int32 {
	if r == '\n' && !d.spansLines {
		r = -1 // each line is a text of its own
	}
	context := syntax.EmptyOpContext(from.previous, r)
	to := state{previous: ' '}
	if syntax.IsWordChar(r) {
		to.previous = 'a'
	} else if r == '\n' {
		to.previous = -1
	}
	d.round++
	// A match may start anywhere, so the program's start is always tried.
	for pending := append(slices.Clone(from.waiting), uint32(d.prog.Start)); len(pending) > 0; {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if d.visited[pc] == d.round {
			continue
		}
		d.visited[pc] = d.round
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.waiting = append(to.waiting, inst.Out)
			}
		}
	}
	if r < 0 {
		return atLineStart
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	return d.intern(to)
}

func (d *dfa) intern(s state) int32 {
	key := []byte{byte(s.previous)}
	for _, pc := range s.waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := d.byKey[string(key)]
	if !ok {
		id = int32(len(d.table))
		d.byKey[string(key)] = id
		d.states = append(d.states, s)
		for range 256 {
			d.table = append(d.table, unknown)
		}
	}
	return id
}
