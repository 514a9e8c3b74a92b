// Package jsonpath implements the SQL/JSON path language as PostgreSQL has it. It
// is not part of weir's public API.
package jsonpath

import (
	"regexp"

	"github.com/weirdb/weir/sql/types/jsonb"
)

// Path is a parsed path.
type Path struct {
	// Strict makes it an error when a value lacks the structure that the path expects.
	Strict bool
	root   *node
}

// A node turns an item into any number of items, each of which goes on to next.
type node struct {
	op   op
	next *node
	// left and right are operands.
	left, right *node
	// name is that of a key, a variable, an operator or a method.
	name      []byte
	literal   jsonb.Value
	ranges    [][2]*node // of a subscript; the second is nil for a single position
	low, high int        // the levels of .**
	pattern   *regexp.Regexp
}

type op uint8

const (
	literal op = iota
	root
	current
	variable
	last
	member
	anyMember
	anyElement
	descendants
	subscript
	filter
	method
	sign
	arithmetic
	// The rest are predicates.
	comparison
	startsWith
	likeRegex
	exists
	and
	or
	not
	isUnknown
)

// lastLevel stands for "last" among the levels of .**.
const lastLevel = 1 << 30

// isPredicate reports whether n gives a truth value that no accessor has made an item of.
func (n *node) isPredicate() bool { return n.op >= comparison && n.next == nil }
