package regex

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// The steps that all searches in one text may take.
	baseSteps    = 1 << 24
	stepsPerByte = 64
	// maxChoices and maxVisitedWords bound a machine's memory, to 12 and 8 MiB.
	maxChoices      = 1 << 20
	maxVisitedWords = 1 << 20
)

var errWork = sqlerr.New(sqlerr.ProgramLimitExceeded, "matching the regular expression takes too much work").
	WithHint("Use a simpler pattern or a shorter text.")

// goal says which of the matches that start at one place is wanted.
type goal uint8

const (
	first goal = iota
	longest
	shortest
	// reaching is a match that ends at machine.target.
	reaching
)

// mark is what a group of the translated pattern stands for.
type mark struct {
	kind    markKind
	group   int
	edges   edges
	inner   *machine
	negated bool
}

type markKind uint8

const (
	capture markKind = iota
	reference
	wordEdge
	lookAhead
	lookBehind
)

// edges is a set of the four ways to have a word's character before and after a place.
type edges uint8

const (
	wordStart edges = 1 << 0b01
	wordEnd   edges = 1 << 0b10
)

// subject is a text, and the steps that may still be spent on it.
type subject struct {
	text  []byte
	steps int
}

// machine backtracks, but takes each fork at each place only once, so its work
// is linear in the text. With back references that would miss matches, and it
// only avoids going round in circles.
type machine struct {
	program    *syntax.Prog
	marks      []mark
	ignoreCase bool
	prefix     []byte
	starters   *starters // nil if a match can begin anywhere
	anchored   bool
	references bool
	// width is the most characters that a match has.
	width int
	// forks numbers the instructions that branch, of which there are forkCount.
	forks     []int
	forkCount int

	// visited has a bit for each fork at each place from origin on.
	visited        []uint64
	origin, target int
	choices        []choice
	spans, best    []int32
}

// choice is a place to go on from, or something to undo on the way there.
type choice struct {
	action   action
	what, at int32
}

type action uint8

const (
	resume  action = iota // at instruction what
	restore               // spans[what]
	forget                // the visit to fork what
)

func (m *machine) load(tree *syntax.Regexp) (err error) {
	if m.program, err = syntax.Compile(tree.Simplify()); err != nil {
		return err
	}
	m.width, m.anchored = width(tree), m.program.StartCond()&syntax.EmptyBeginText != 0
	if m.references = slices.ContainsFunc(m.marks, func(k mark) bool { return k.kind == reference }); !m.references {
		prefix, _ := m.program.Prefix()
		m.prefix = []byte(prefix)
	}
	if len(m.prefix) == 0 && !m.anchored {
		m.starters = m.startersOf()
	}
	for _, inst := range m.program.Inst {
		if m.forks = append(m.forks, m.forkCount); inst.Op == syntax.InstAlt {
			m.forkCount++
		}
	}
	m.spans, m.best = make([]int32, 2), make([]int32, 2)
	return nil
}

// width is an upper bound on the characters that a tree matches.
func width(tree *syntax.Regexp) int {
	const unbounded = math.MaxInt32
	n := 0
	for _, sub := range tree.Sub {
		n += width(sub)
	}
	switch {
	case tree.Op == syntax.OpLiteral:
		return len(tree.Rune)
	case len(tree.Sub) == 0:
		return 1
	case tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Max < 0:
		return unbounded
	}
	return min(n*max(tree.Max, 1), unbounded)
}

func (m *machine) search(s *subject, from int, g goal) (bool, error) {
	m.visited = m.visited[:0]
	for start := from; start <= len(s.text) && (start == 0 || !m.anchored); {
		if len(m.prefix) > 0 && !m.anchored {
			skipped := bytes.Index(s.text[start:], m.prefix)
			if skipped < 0 {
				break
			}
			start += skipped
		} else if m.starters != nil && start > 0 {
			start = m.starters.next(s.text, start)
		}
		if found, err := m.try(s, start, g); found || err != nil {
			return found, err
		}
		_, size := utf8.DecodeRune(s.text[start:])
		start += max(size, 1)
	}
	return false, nil
}

// try looks for a match that begins at start. What earlier tries have visited led to none.
func (m *machine) try(s *subject, start int, g goal) (found bool, _ error) {
	if len(m.visited) == 0 || (start-m.origin)*m.forkCount >= 64*len(m.visited) {
		m.visited, m.origin = m.visited[:0], start
	}
	for i := range m.spans {
		m.spans[i] = -1
	}
	m.choices = append(m.choices[:0], choice{resume, int32(m.program.Start), int32(start)})
	for len(m.choices) > 0 {
		c := m.choices[len(m.choices)-1]
		switch m.choices = m.choices[:len(m.choices)-1]; c.action {
		case restore:
			m.spans[c.what] = c.at
		case forget:
			word, bit := m.bit(int(c.what), int(c.at))
			m.visited[word] &^= bit
		default:
			if found && g == shortest && c.at >= m.best[1] {
				continue
			}
			end, err := m.follow(s, uint32(c.what), int(c.at))
			if err != nil {
				return false, err
			}
			if end < 0 || !m.improves(g, end, found) {
				continue
			}
			copy(m.best, m.spans)
			m.best[0], m.best[1], found = int32(start), int32(end), true
			if g == first || g == reaching || g == longest && end == len(s.text) {
				return true, nil
			}
		}
	}
	return found, nil
}

func (m *machine) improves(g goal, end int, found bool) bool {
	if g == reaching {
		return end == m.target
	}
	return !found || g == longest && end > int(m.best[1]) || g == shortest && end < int(m.best[1])
}

// follow takes the first way at each fork, and returns where it matches, or -1.
func (m *machine) follow(s *subject, pc uint32, at int) (_ int, err error) {
	for ; at >= 0 && err == nil; s.steps-- {
		inst := &m.program.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return at, nil
		case syntax.InstFail:
			return -1, nil
		case syntax.InstNop:
		case syntax.InstAlt:
			at, err = m.fork(pc, at)
		case syntax.InstCapture:
			at, err = m.pass(s, inst.Arg, at)
		case syntax.InstEmptyWidth:
			if !inst.MatchEmptyWidth(around(s.text, at)) {
				at = -1
			}
		default:
			c, size := utf8.DecodeRune(s.text[at:])
			if at += size; size == 0 || !inst.MatchRune(c) {
				at = -1
			}
		}
		if pc = inst.Out; s.steps < 0 || len(m.choices) > maxChoices {
			return -1, errWork
		}
	}
	return -1, err
}

// around returns the characters before and after a place, with -1 for none.
func around(text []byte, at int) (before, after rune) {
	before, after = -1, -1
	if at > 0 {
		before, _ = utf8.DecodeLastRune(text[:at])
	}
	if at < len(text) {
		after, _ = utf8.DecodeRune(text[at:])
	}
	return before, after
}

func (m *machine) bit(fork, at int) (word int, bit uint64) {
	n := (at-m.origin)*m.forkCount + fork
	return n / 64, 1 << (n % 64)
}

func (m *machine) fork(pc uint32, at int) (int, error) {
	word, bit := m.bit(m.forks[pc], at)
	if word >= maxVisitedWords {
		return -1, errWork
	}
	for len(m.visited) <= word {
		m.visited = append(m.visited, 0)
	}
	if m.visited[word]&bit != 0 {
		return -1, nil
	}
	if m.visited[word] |= bit; m.references {
		m.choices = append(m.choices, choice{forget, int32(m.forks[pc]), int32(at)})
	}
	m.choices = append(m.choices, choice{resume, int32(m.program.Inst[pc].Arg), int32(at)})
	return at, nil
}

// pass goes through one end of a group, and returns the place after it, or -1.
func (m *machine) pass(s *subject, end uint32, at int) (_ int, err error) {
	k, holds := &m.marks[end/2], true
	switch {
	case k.kind == capture:
		slot := int32(2*k.group) + int32(end%2)
		m.choices = append(m.choices, choice{restore, slot, m.spans[slot]})
		m.spans[slot] = int32(at)
	case end%2 == 1:
		return at, nil
	case k.kind == reference:
		return m.repeat(s, k.group, at), nil
	case k.kind == wordEdge:
		before, after := around(s.text, at)
		holds = k.edges>>(2*fn.Count(isWord(before))+fn.Count(isWord(after)))&1 != 0
	default:
		holds, err = k.inner.look(s, at, k.kind == lookBehind)
	}
	if holds == k.negated {
		return -1, err
	}
	return at, err
}

// repeat matches again what a group has matched.
func (m *machine) repeat(s *subject, group, at int) int {
	if m.spans[2*group] < 0 {
		return -1
	}
	earlier := s.text[m.spans[2*group]:m.spans[2*group+1]]
	next := s.text[at:min(at+len(earlier), len(s.text))]
	if s.steps -= len(next); bytes.Equal(earlier, next) || m.ignoreCase && bytes.EqualFold(earlier, next) {
		return at + len(next)
	}
	return -1
}

// look reports whether a match begins at a place, or ends there.
func (m *machine) look(s *subject, at int, behind bool) (bool, error) {
	if m.visited, m.target = m.visited[:0], at; !behind {
		return m.try(s, at, first)
	}
	for left := m.width; ; left-- {
		if found, err := m.try(s, at, reaching); found || err != nil || at == 0 || left == 0 {
			return found, err
		}
		_, size := utf8.DecodeLastRune(s.text[:at])
		at, m.visited = at-size, m.visited[:0]
	}
}
