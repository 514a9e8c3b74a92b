package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
)

// Statement is one parsed statement. It is never changed, so it can be bound
// many times, concurrently. Only the binder looks past Text.
type Statement struct {
	// Text runs from the statement's first token to its last.
	Text string
	// Position is the byte at which Text starts in the string given to Parse.
	Position int
	// Origin turns a location in the statement's PostgreSQL nodes into a
	// position in that string, by addition.
	Origin int
	// IgnoresNulls has the position of the window after each OVER whose call says
	// IGNORE NULLS, which is true, or RESPECT NULLS.
	IgnoresNulls map[int]bool
	Syntax       Syntax

	tokens int
}

// tokenBytes is above what the densest tree takes for each token, which TestSizeBoundsTheTree checks.
const tokenBytes = 512

// Size returns a bound on the memory that the statement holds, besides the string given to Parse.
func (s *Statement) Size() int { return tokenBytes*(s.tokens+1) + 2*len(s.Text) }

// Prepared returns the statement within s, which must be a PREPARE.
func (s *Statement) Prepared() *Statement {
	inner := *s
	inner.Syntax = &Standard{Node: s.Syntax.(*Standard).Node.GetPrepareStmt().Query, Command: "MERGE"} // the one kind that can be prepared and not run
	return &inner
}

// Syntax is one of the forms below.
type Syntax interface{ syntax() }

// Name is a relation's name and its qualifiers, as identifiers.
type Name struct {
	Database, Schema, Relation string
	Position                   int
}

// Option is an entry of a WITH list. Its name is in lower case.
type Option struct {
	Name, Value string
	// Secret is set in the place of Value if that is a secret's.
	Secret *Name
	// Text is the entry as it was written.
	Text     string
	Position int
}

// The options of a table whose values name its columns.
const (
	OptionDeleted = "deleted.column"
	MergePrefix   = "merge."
)

// Clause says whether a statement has some clause, and where.
type Clause struct {
	Given    bool
	Position int
}

// ColumnName is a column as a clause names it.
type ColumnName struct {
	Name     string
	Position int
}

// Include makes a column of a part of each record. Name is empty without AS.
type Include struct {
	Part     catalog.Origin
	Name     string
	Position int
	// Header is set if one header is named, and Type if a type follows it, as it is written.
	Header *string
	Type   string
}

// Watermark is WATERMARK FOR Column AS Expr [WITH TTL].
type Watermark struct {
	TTL      bool
	Column   string
	Expr     *pg.Node
	Position int
}

// Standard is a statement that PostgreSQL's grammar took whole.
type Standard struct {
	Node *pg.Node
	// Command is the statement's leading keywords, such as CREATE INDEX.
	Command string
}

// Create is CREATE of any kind of relation.
type Create struct {
	Kind        catalog.Kind
	Name        Name
	IfNotExists bool
	// Replace is set by OR REPLACE. So is it by ALTER MATERIALIZED VIEW ... AS, with Alter.
	Replace, Alter bool
	// Temporary is set for a table that ends with its session.
	Temporary bool
	// Elements holds the columns and constraints of a source or a table.
	// A generated column that leaves out its type has no TypeName.
	Elements []*pg.Node
	// Star is the * among them. ListPosition is where their list begins, or would.
	Star         Clause
	ListPosition int
	// ColumnNames renames the columns of a Query.
	ColumnNames []string
	// Query is set for a view, a sink and CREATE TABLE AS, which alone can have NoData.
	// A sink's FROM r reads as TABLE r.
	Query  *pg.SelectStmt
	NoData bool
	// QueryText is that of a view.
	QueryText string
	// Into is the table of a sink that has one, and IntoColumns the list that may follow it.
	Into        *Name
	IntoColumns []ColumnName
	// EmitOnClose is their EMIT ON WINDOW CLOSE.
	EmitOnClose Clause
	// Watermarks are those among the columns of a source or a table.
	Watermarks []Watermark

	// These follow the columns. Only a table has the first three.
	AppendOnly, OnConflict, WithVersion Clause
	Conflict                            catalog.Conflict
	Version                             []ColumnName
	Includes                            []Include

	Options []Option
	// Format and Encoding are in upper case, and empty if there is no FORMAT.
	Format, Encoding string
	FormatOptions    []Option
	FormatPosition   int
	// KeyEncoding is a sink's KEY ENCODE, in upper case.
	KeyEncoding string
}

// Drop is DROP of any kind of relation.
type Drop struct {
	Kind              catalog.Kind
	Names             []Name
	IfExists, Cascade bool
}

// ResumeMode says where a stopped connector goes on.
type ResumeMode string

// The modes of RESUME, as SQL spells them.
const (
	ResumeInPlace     ResumeMode = ""
	ResumeSkipMissing ResumeMode = "SKIP MISSING"
	ResumeAtEarliest  ResumeMode = "AT EARLIEST"
	ResumeAtLatest    ResumeMode = "AT LATEST"
	ResumeAtTimestamp ResumeMode = "AT TIMESTAMP"
	ResumeAtOffsets   ResumeMode = "AT OFFSETS"
)

// Resume is ALTER ... RESUME.
type Resume struct {
	Kind              catalog.Kind
	Name              Name
	Mode              ResumeMode
	Timestamp         string
	TimestampPosition int
	Offsets           map[int32]int64
}

// Pause is PAUSE or RESUME.
type Pause struct{ Resume bool }

// Flush is FLUSH [SOURCES].
type Flush struct{ Sources, Sinks bool }

// ShowRelations is SHOW TABLES and its like. Schema is empty without FROM.
type ShowRelations struct {
	Kind   catalog.Kind
	Schema string
	Like   Pattern
}

// ShowColumns is SHOW COLUMNS or DESCRIBE.
type ShowColumns struct{ Name Name }

// ShowCreate is SHOW CREATE.
type ShowCreate struct {
	Kind catalog.Kind
	Name Name
}

// Explain is EXPLAIN.
type Explain struct{ Statement *Statement }

func (*Standard) syntax()      {}
func (*Create) syntax()        {}
func (*Drop) syntax()          {}
func (*Resume) syntax()        {}
func (*Pause) syntax()         {}
func (*Flush) syntax()         {}
func (*ShowRelations) syntax() {}
func (*ShowColumns) syntax()   {}
func (*ShowCreate) syntax()    {}
func (*Explain) syntax()       {}

// ShowFunctions is SHOW FUNCTIONS.
type ShowFunctions struct{}

func (*ShowFunctions) syntax() {}
