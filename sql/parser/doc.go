// Package parser turns SQL text into statements. It is not part of weir's
// public API.
//
// PostgreSQL's scanner cuts the text into tokens. weir's own statements are
// parsed from those, and queries and column lists go to PostgreSQL's grammar.
// That is C code which recurses without a check, so the size of the text and
// the depth of each statement are bounded before it runs.
//
// The files:
//
//	parser, tokens, syntax    Parse, the steps that rules are made of, and the result
//	limits, typography        what is refused beforehand, and a hint for pasted text
//	respell, nulls            the dialect's forms within a query, put as PostgreSQL's
//	joins, corresponding      the same for ASOF, FOR SYSTEM_TIME and CORRESPONDING
//	timewindow                finding TUMBLE, HOP and GAP_FILL in a tree
//	edits                     the way back from respelled text to the original
//	names                     quoting, keywords and lists of names
//	parts, shape, canonical   a statement's text, for showing and for comparing
//
// Each of the others reads a family of weir's own statements: utility has DROP, SHOW and
// the start of ALTER. Package ddl edits the text of a CREATE.
package parser
