package catalog

import (
	"fmt"
	"time"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Kind is what sort of thing a relation is, as SQL names it.
type Kind string

// The kinds of relation.
const (
	Source           Kind = "source"
	Table            Kind = "table"
	View             Kind = "view"
	MaterializedView Kind = "materialized view"
	Index            Kind = "index"
	Sink             Kind = "sink"
	SystemView       Kind = "system view"
)

// Relation is an entry of the catalog. It is stored as JSON, so its field names
// are part of the format. Once in a Catalog it is never changed.
type Relation struct {
	ID     plan.RelationID
	Schema string
	Name   string
	Kind   Kind
	// SQL is the statement that created the relation. A name in it that has no
	// schema is in Public.
	SQL     string
	Comment string `json:",omitempty"`
	Rights  Rights `json:",omitzero"`
	Columns []Column
	// NextColumn is the least id that no column has had, once the columns have been altered.
	NextColumn uint32 `json:",omitempty"`
	// Inputs lists what the query of a view or a sink names. Query is set for a plain view.
	Inputs []Input `json:",omitempty"`
	Query  *Query  `json:",omitempty"`
	// Key is the stream key, by which a table's or a view's rows are stored.
	Key []int
	// Terms orders the leading columns of an index's Key.
	Terms []plan.SortKey `json:",omitempty"`
	// Distribution is the part of Key whose hash picks a row's vnode.
	Distribution []int
	AppendOnly   bool `json:",omitempty"`
	// Upsert is the rule of a table that has a primary key.
	Upsert Upsert `json:",omitzero"`
	// Checks are the conditions that no row of a table makes false.
	Checks []Check `json:",omitempty"`
	// EventTime is set for a source or a table that declares a watermark.
	EventTime *EventTime `json:",omitempty"`
	// Connector is set for a source and for a table that reads Kafka.
	Connector *Connector `json:",omitempty"`
	// Delivery is set for a sink whose changes leave the database.
	Delivery *Delivery `json:",omitempty"`
	// Into is set for a sink into a table.
	Into *Into `json:",omitempty"`
	// Retention is how long a Subscription keeps a change.
	Retention time.Duration `json:",omitempty"`
	// Credentials is by the name of the option. Sealed is the value of a Secret.
	Credentials map[string]Credential `json:",omitempty"`
	Sealed      []byte                `json:",omitempty"`
	// Plan is set for all but sources, secrets, plain views and system views.
	Plan *plan.Node `json:",omitempty"`
	// Parallelism, unless it is 0, is how many actors run each of its fragments.
	Parallelism int `json:",omitempty"`
	// Creating is set until the relation has caught up with its inputs. Until
	// then it cannot be read.
	Creating bool `json:",omitempty"`
	// Suspended, if not empty, says why the relation no longer runs.
	Suspended string `json:",omitempty"`
	// Outrun is set if it has missed changes to its inputs since.
	Outrun bool `json:",omitempty"`
	// Replaces is set in a successor: a relation that is being built beside the
	// one whose place it will take, and cannot be found by name.
	Replaces plan.RelationID `json:",omitempty"`

	// Rows holds a table's or a view's contents.
	Rows plan.TableID
	// Failures holds the count and a sample of the plan's failed expressions.
	Failures plan.TableID
}

// MaxParallelism is the most actors that can share a fragment: one for each vnode.
const MaxParallelism = 64

// Column is a column of a relation.
type Column struct {
	// ID identifies the column in stored rows, whatever its position.
	ID       uint32
	Name     string
	Type     types.Type
	Modifier types.Modifier `json:",omitzero"`
	NotNull  bool           `json:",omitempty"`
	// Hidden marks a column that the user did not ask for: a part of the key, or
	// the clock that a generated column reads. They follow the visible ones.
	Hidden bool `json:",omitempty"`
	// Watermarked is set if the relation's changes come with a watermark on the column.
	Watermarked bool `json:",omitempty"`
	// Origin says where a connector takes the column from.
	Origin Origin `json:",omitempty"`
	// Header names the one header that fills the column, if it does not hold them all.
	Header *string `json:",omitempty"`
	// Generated gives a Computed column's value, from columns that are not Computed.
	Generated *expr.Expr `json:",omitempty"`
	Merge     Merge      `json:",omitempty"`
	Default   *Default   `json:",omitempty"`
	// Missing, if set, is the value in the rows that were stored before the column was added.
	Missing *types.Value `json:",omitempty"`
	// Retypings lists the changes to the fields of its structs, oldest first.
	Retypings []Retyping `json:",omitempty"`
	Comment   string     `json:",omitempty"`
}

// Check is a CHECK constraint.
type Check struct {
	Name      string
	Condition *expr.Expr
}

// Default gives a column's value in a row that comes without one.
type Default struct {
	SQL string
	// Value is set if it is constant. Otherwise SQL is bound for each statement that writes.
	Value *types.Value `json:",omitempty"`
}

// Origin is the part of a Kafka record that fills a column.
type Origin string

// The origins.
const (
	FromValue     Origin = ""          // the field of the value that has the column's name
	FromKey       Origin = "key"       // bytea or text: the key as it is
	FromPartition Origin = "partition" // integer
	FromOffset    Origin = "offset"    // bigint
	FromTimestamp Origin = "timestamp" // timestamptz
	FromHeader    Origin = "header"    // an array of names and values, or bytea or text for one header
	FromPayload   Origin = "payload"   // jsonb, bytea or text: the value as it is
	FromChange    Origin = "change"    // bytea: a Change
	FromClock     Origin = "proctime"  // timestamptz: now() when the record is read
	Computed      Origin = "computed"  // none: the connector leaves it NULL, for the plan to fill
)

// Writable reports whether a statement may give the column a value.
func (c Column) Writable() bool { return !c.Hidden && c.Origin != Computed && c.Origin != FromClock }

// Connector is the declaration of a Kafka topic's reader.
type Connector struct {
	// Options is the WITH clause, and FormatOptions the list after ENCODE.
	// Names are in lower case.
	Options       map[string]string
	Format        string
	Encoding      string
	FormatOptions map[string]string `json:",omitempty"`
	// Schemas are those that FormatOptions named, as they were when the connector was created.
	Schemas Schemas `json:",omitzero"`
	// Start is what the broker said when the connector was created.
	Start Start
	// Paused is set from ALTER ... PAUSE until RESUME.
	Paused bool `json:",omitempty"`
	// Held is set by a restore. Until TAKE OVER, the consumer group is left to the original.
	Held bool `json:",omitempty"`

	// Progress holds the offsets, and DeadLetters the refused records.
	Progress    plan.TableID
	DeadLetters plan.TableID
}

// WithConnector returns a copy of r whose Connector change has edited.
func (r *Relation) WithConnector(change func(*Connector)) *Relation {
	edited, connector := *r, *r.Connector
	change(&connector)
	edited.Connector = &connector
	return &edited
}

// FormatUpsert is the Format in which a record without a value deletes its key.
const FormatUpsert = "UPSERT"

// Start fixes where every reader of a connector begins, so that a view's rows
// do not depend on when it was created or on which other views exist.
type Start struct {
	TopicID [16]byte
	// Offsets has an entry per partition. Later partitions start at their beginning.
	Offsets []int64
}

// String names the relation for a message.
func (r *Relation) String() string { return fmt.Sprintf("%s %q", r.Kind, r.FullName()) }

// Types returns the types of all columns, hidden ones included.
func (r *Relation) Types() []types.Type {
	out := make([]types.Type, len(r.Columns))
	for i, c := range r.Columns {
		out[i] = c.Type
	}
	return out
}

// Visible returns the columns that users see.
func (r *Relation) Visible() []Column {
	n := len(r.Columns)
	for n > 0 && r.Columns[n-1].Hidden {
		n--
	}
	return r.Columns[:n]
}

// Tables returns the place of every table id that the relation owns.
func (r *Relation) Tables() []*plan.TableID {
	ids := []*plan.TableID{&r.Rows, &r.Failures}
	if r.Connector != nil {
		ids = append(ids, &r.Connector.Progress, &r.Connector.DeadLetters)
	} else if r.EventTime != nil {
		ids = append(ids, &r.EventTime.State)
	}
	if r.Plan != nil {
		ids = append(ids, r.Plan.Tables()...)
	}
	return append(ids, r.Upsert.tables(r.Forgets())...)
}

// Reads returns the other relations that r's plan reads, each once.
func (r *Relation) Reads() []plan.RelationID {
	if r.Plan == nil {
		return nil
	}
	var ids []plan.RelationID
	seen := map[plan.RelationID]bool{r.ID: true}
	r.Plan.Walk(func(n *plan.Node) {
		id := r.ID
		switch op := n.Op.(type) {
		case *plan.Scan:
			id = op.Relation
		case *plan.SourceScan:
			id = op.Relation
		}
		if !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	})
	return ids
}

// Number gives a new relation and each of its tables an id. Until then its plan
// refers to the relation itself as 0.
func (r *Relation) Number(next func() uint32) {
	r.ID = plan.RelationID(next())
	for _, id := range r.Tables() {
		*id = plan.TableID(next())
	}
	if r.Plan == nil {
		return
	}
	r.Plan.Walk(func(n *plan.Node) {
		switch op := n.Op.(type) {
		case *plan.Writes:
			op.Relation = r.ID
		case *plan.SourceScan:
			if op.Relation == 0 {
				op.Relation = r.ID
			}
		}
	})
}
