package regex

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errParentheses = invalid("parentheses () not balanced")
	errOperand     = invalid("quantifier operand invalid")
	errCount       = invalid("invalid repetition count(s)")

	embeddedOptions = regexp.MustCompile(`^\(\?([A-Za-z]+)\)`)
	bounds          = regexp.MustCompile(`^\{(\d+)(,(\d*))?\}`)
)

// maxCount is PostgreSQL's bound on the numbers in braces.
const maxCount = 255

// translator rewrites a pattern in the syntax of package regexp. After an error
// it has nothing left to read.
type translator struct {
	Options
	rest string
	err  error
	// closed says, for each group so far, whether it has ended.
	closed      []bool
	depth, room int
	looking     bool

	out     []byte
	machine *machine
}

func (t *translator) fail(err error) { t.err, t.rest = cmp.Or(t.err, err), "" }

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) write(s string) { t.out = append(t.out, s...) }

func (t *translator) readOptions() {
	if t.literal = t.literal || t.accept("***="); t.literal {
		return
	}
	t.accept("***:")
	if found := embeddedOptions.FindStringSubmatch(t.rest); found != nil {
		t.accept(found[0])
		for _, flag := range found[1] {
			if err := t.Set(flag); err != nil && (flag == 'b' || flag == 'e') {
				t.fail(err)
			} else if err != nil {
				t.fail(invalid("invalid embedded option"))
			}
		}
	}
}

// program compiles into m all up to a closing parenthesis, or the end.
func (t *translator) program(m *machine) goal {
	outer, outerMachine := t.out, t.machine
	defer func() { t.out, t.machine = outer, outerMachine }()
	t.out, t.machine, m.marks, m.ignoreCase = nil, m, []mark{{}}, t.IgnoreCase
	preference := t.alternatives()
	flags := syntax.PerlX | syntax.UnicodeGroups | syntax.ClassNL
	if t.IgnoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(string(t.out), flags)
	if err == nil {
		if t.room -= size(tree); t.room >= 0 {
			err = m.load(tree)
		}
	}
	if err != nil || t.room < 0 {
		t.fail(errTooBig)
	}
	return preference
}

// size estimates the instructions that a tree compiles to.
func size(tree *syntax.Regexp) int {
	n := 1
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		n += size(sub)
	}
	return n * max(tree.Min, tree.Max, 1)
}

// alternatives returns, as the methods below it do, the length of match that what
// it has read prefers: that of its first quantifier. It is first if there is none.
func (t *translator) alternatives() (preference goal) {
	for t.skipIgnored(); t.rest != "" && t.rest[0] != ')'; t.skipIgnored() {
		if t.accept("|") {
			t.write("|")
			preference = longest
		} else {
			preference = cmp.Or(preference, t.piece())
		}
	}
	return preference
}

func (t *translator) skipIgnored() {
	for {
		switch {
		case t.accept("(?#"):
			_, t.rest, _ = strings.Cut(t.rest, ")")
		case t.expanded && t.accept("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.expanded && t.rest != "" && unicode.IsSpace(rune(t.rest[0])) && t.rest[0] < utf8.RuneSelf:
			t.next()
		default:
			return
		}
	}
}

func (t *translator) atQuantifier() bool {
	return t.rest != "" && strings.IndexByte("*+?", t.rest[0]) >= 0 || len(t.rest) > 1 && t.rest[0] == '{' && t.rest[1]-'0' <= 9
}

func (t *translator) piece() goal {
	if t.atQuantifier() {
		t.fail(errOperand)
	}
	if t.rest == "" || t.constraint() {
		return first
	}
	preference := t.atom()
	if t.skipIgnored(); !t.atQuantifier() {
		return preference
	}
	exact := t.quantifier()
	lazy := t.accept("?")
	switch {
	case exact:
		return preference
	case lazy:
		t.write("?")
		return shortest
	}
	return longest
}

// quantifier reports whether it has read a single count.
func (t *translator) quantifier() bool {
	if t.rest[0] != '{' {
		t.write(string(t.next()))
		return false
	}
	found := bounds.FindStringSubmatch(t.rest)
	if found == nil {
		t.fail(errCount)
		return false
	}
	t.accept(found[0])
	low, _ := strconv.Atoi(found[1]) // one that overflows is still too large
	high, _ := strconv.Atoi(cmp.Or(found[3], found[1]))
	if low > high || high > maxCount {
		t.fail(errCount)
	}
	if t.out = fmt.Appendf(t.out, "{%d,%d}", low, high); found[2] == "," {
		t.out = append(t.out[:bytes.LastIndexByte(t.out, ',')], ",}"...)
	}
	return found[2] == ""
}

// open starts a group of the translation, which stands for m.
func (t *translator) open(m mark) {
	t.machine.marks = append(t.machine.marks, m)
	t.write("(")
}

func (t *translator) empty(m mark) {
	t.open(m)
	t.write(")")
}

// constraint reads something that takes no characters, if that comes next.
func (t *translator) constraint() bool {
	lineStart, lineEnd := `\A`, `\z`
	if t.lineAnchors {
		lineStart, lineEnd = `(?m:^)`, `(?m:$)`
	}
	for _, anchor := range [...][2]string{{"^", lineStart}, {"$", lineEnd}, {`\A`, `\A`}, {`\Z`, `\z`}} {
		if t.accept(anchor[0]) {
			t.write(anchor[1])
			return true
		}
	}
	for spelling, edges := range wordEdges {
		if t.accept(spelling) {
			t.empty(mark{kind: wordEdge, edges: edges})
			return true
		}
	}
	for spelling, m := range lookArounds {
		if t.accept(spelling) {
			outer := t.looking
			t.looking, m.inner = true, &machine{}
			t.parenthesized(func() goal { return t.program(m.inner) })
			t.looking = outer
			t.empty(m)
			return true
		}
	}
	return false
}

var (
	wordEdges = map[string]edges{
		`\m`: wordStart, `[[:<:]]`: wordStart, `\M`: wordEnd, `[[:>:]]`: wordEnd, `\y`: wordStart | wordEnd, `\Y`: ^(wordStart | wordEnd),
	}
	lookArounds = map[string]mark{
		"(?=": {kind: lookAhead}, "(?!": {kind: lookAhead, negated: true}, "(?<=": {kind: lookBehind}, "(?<!": {kind: lookBehind, negated: true},
	}
)

func (t *translator) parenthesized(read func() goal) goal {
	if t.depth++; t.depth > maxDepth {
		t.fail(errTooBig)
	}
	preference := read()
	if t.depth--; !t.accept(")") {
		t.fail(errParentheses)
	}
	return preference
}

func (t *translator) atom() (preference goal) {
	switch {
	case t.accept("(?:") || t.looking && t.accept("("):
		t.write("(?:")
		preference = t.parenthesized(t.alternatives)
		t.write(")")
	case t.accept("("):
		t.closed = append(t.closed, false)
		n := len(t.closed)
		t.open(mark{kind: capture, group: n})
		preference = t.parenthesized(t.alternatives)
		t.write(")")
		t.closed[n-1] = true
	case t.accept("["):
		t.bracket()
	case t.lineDot && t.accept("."):
		t.write(`[^\n]`)
	case t.accept("."):
		t.write(`(?s:.)`)
	case t.accept(`\`):
		t.escapedAtom()
	default:
		t.character(t.next())
	}
	return preference
}

func (t *translator) character(c rune) { t.out = fmt.Appendf(t.out, `\x{%x}`, c) }
