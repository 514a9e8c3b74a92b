// Package regex matches PostgreSQL's advanced regular expressions. It is not part
// of weir's public API.
//
// A pattern is translated for regexp/syntax, which compiles it. What that lacks
// (back references, look-around, the edges of words) goes in as empty groups, at
// which the matcher here does the work. Package regexp could not run those,
// allocates for each match, and cannot start within a text. Libraries that can
// bound their work by a clock, but a view must get the same result for a row
// every time. So the work is bounded by a count of steps.
package regex

import (
	"regexp"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// maxPatternBytes and maxInstructions bound a pattern before and after compiling.
	maxPatternBytes = 64 << 10
	maxInstructions = 1 << 16
	// maxDepth bounds the nesting of parentheses.
	maxDepth = 200
)

var errTooBig = invalid("regular expression is too complex")

func invalid(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

// Options are what flags change. The zero value is PostgreSQL's default.
type Options struct {
	IgnoreCase bool
	// lineDot keeps . and [^...] from matching a newline, and lineAnchors lets ^ and $ match at one.
	lineDot, lineAnchors bool
	expanded, literal    bool
}

// Set applies one of PostgreSQL's flags.
func (o *Options) Set(flag rune) error {
	switch flag {
	case 'i', 'c':
		o.IgnoreCase = flag == 'i'
	case 'm', 'n', 'p', 'w', 's':
		o.lineDot, o.lineAnchors = flag != 's' && flag != 'w', flag != 's' && flag != 'p'
	case 'x', 't':
		o.expanded = flag == 'x'
	case 'q':
		o.literal = true
	case 'b', 'e':
		return sqlerr.Unsupported(`the regular expression option "%c"`, flag)
	default:
		return sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
	}
	return nil
}

// Regex is a compiled pattern with its scratch space. It serves one goroutine.
type Regex struct {
	machine
	subject  subject
	groups   int
	shortest bool
}

// Compile reads a pattern.
func Compile(pattern []byte, options Options) (*Regex, error) {
	if len(pattern) > maxPatternBytes {
		return nil, errTooBig
	}
	t := &translator{rest: string(pattern), Options: options, room: maxInstructions}
	r := &Regex{}
	if t.literal && (t.expanded || t.lineDot || t.lineAnchors) {
		return nil, invalid(`the option "q" excludes those for blanks and lines`)
	}
	if t.readOptions(); t.literal {
		t.rest, t.expanded = regexp.QuoteMeta(t.rest), false
	}
	r.shortest = t.program(&r.machine) == shortest
	if t.rest != "" {
		t.fail(errParentheses)
	}
	r.groups = len(t.closed)
	r.spans, r.best = make([]int32, 2*r.groups+2), make([]int32, 2*r.groups+2)
	return r, t.err
}

// Groups counts the capturing parentheses.
func (r *Regex) Groups() int { return r.groups }

// Reset starts on a text. All searches in it share one bound on work.
func (r *Regex) Reset(text []byte) { r.subject = subject{text, baseSteps + stepsPerByte*len(text)} }

// Matches reports whether the pattern matches anywhere.
func (r *Regex) Matches() (bool, error) { return r.search(&r.subject, 0, first) }

// Find looks for the leftmost match that starts at or after a byte.
func (r *Regex) Find(from int) (bool, error) {
	if r.shortest {
		return r.search(&r.subject, from, shortest)
	}
	return r.search(&r.subject, from, longest)
}

// Span returns where the last match lies, or for n > 0 one of its groups. A group
// that took no part starts at -1.
func (r *Regex) Span(n int) (start, end int) { return int(r.best[2*n]), int(r.best[2*n+1]) }
