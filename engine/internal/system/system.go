// Package system computes the views of schema weir. It is not part of weir's
// public API, though the views and their columns are.
package system

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/diagnosis"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// view is declared by its columns, written as SQL would, and its rows.
type view struct {
	columns string
	rows    func(s *scan) error
}

var views = map[string]view{
	"views":             {"name text, kind text, state text, backfilled_rows int8, error_count int8, error_sample text, definition text, processed_rows int8, reason text, lag int8, read_through timestamptz, schema text" + flowColumns, relations},
	"sinks":             {"name text, connector text, state text, row_count int8, checksum int8, sent_changes int8, backlog_changes int8, backlog_bytes int8, last_error text, schema text, lag int8" + flowColumns, sinks},
	"sources":           {"name text, topic text, state text, partitions int4, offsets text, lag int8, dead_letters int8, dead_letters_trimmed int8, last_error text, watermark text, watermark_partition int4, late_records int8, schema text, consumer_group text, group_error text" + flowColumns, sources},
	"dependencies":      {"name text, kind text, schema text, input text, input_kind text, input_schema text, rows int8, backpressure float8", dependencies},
	"operators":         {"relation text, actor text, line int4, operator text, rows_in int8, rows_out int8, busy_time interval, blocked_time interval, busy float8, backpressure float8, schema text, node text", runningOperators},
	"source_partitions": {"source text, partition int4, generation int8, next_offset int8, end_offset int8, lag int8, watermark text, idle bool, late_records int8, schema text", partitions},
	"source_gaps":       {"source text, partition int4, kind text, from_offset int8, to_offset int8, recorded_at timestamptz, schema text", gaps},
	"dead_letters":      {"source text, partition int4, offset int8, reason text, raw bytea, length int8, generation int8, recorded_at timestamptz, schema text", deadLetters},
	"watermarks":        {"relation text, column_name text, watermark text, late_rows int8, schema text", watermarks},
	"secrets":           {"name text, readable bool, schema text", secrets},
	"subscriptions":     {"name text, relation text, retention interval, first_epoch int8, changes int8, bytes int8, schema text", subscriptions},
	"comments":          {"kind text, schema text, name text, column_name text, comment text", comments},
	"definitions":       {"kind text, name text, arguments text, definition text, owner text, grants text, schema text", definitions},
	"epochs":            {"epoch int8, barrier_at timestamptz, committed_at timestamptz, seal_time interval, commit_time interval, keys int8, bytes int8", epochs},
	"backups":           {"id text, destination text, state text, started_at timestamptz, finished_at timestamptz, epoch int8, files int8, bytes int8, done_bytes int8, copied_bytes int8, commit_stall interval, error text", backups},
	"database":          {"lineage text, restored_from text, state text, backup_schedule text, last_backup text, last_backup_at timestamptz", identity},
	"budget":            {"name text, bytes int8, limit_bytes int8", shares},
	"nodes":             {"name text, state text, incarnation int8, address text, leader bool, vnode_count int4, vnodes text, epoch int8, fetched_bytes int8, bytes_to_fetch int8, detail text", nodes},
	"memory":            {"pool text, owner text, bytes int8, pool_limit int8, node text", memory},
	"waits":             {"waiter text, kind text, object text, holder text, since timestamptz, age interval, node text", blocked},
}

// Relation describes the view of that name, or returns nil.
func Relation(name string) *catalog.Relation {
	v, ok := views[name]
	if !ok {
		return nil
	}
	r := &catalog.Relation{Schema: catalog.System, Name: name, Kind: catalog.SystemView}
	for i, declaration := range strings.Split(v.columns, ", ") {
		column, typeName, _ := strings.Cut(declaration, " ")
		t, _ := types.ByName(typeName)
		r.Columns = append(r.Columns, catalog.Column{ID: uint32(i), Name: column, Type: t})
	}
	return r
}

// Relations describes all the views, by name.
func Relations() (all []*catalog.Relation) {
	for _, name := range slices.Sorted(maps.Keys(views)) {
		all = append(all, Relation(name))
	}
	return all
}

// Scan emits the rows of a view, each followed by a row id. What is stored is read
// from v, and so agrees with the other relations in the query.
func Scan(ctx context.Context, db *database.DB, v *database.Version, user catalog.Subject, name string, out operators.Output) error {
	s := &scan{ctx: ctx, db: db, Version: v.Within(ctx), everyNode: ScopeOf(name) == EveryNode, user: user, out: out, rows: batch.New(append(Relation(name).Types(), types.RowID))}
	if err := views[name].rows(s); err != nil {
		return err
	}
	if s.err != nil {
		return s.err
	}
	return operators.Drain(s.rows, out)
}

type scan struct {
	ctx context.Context
	// everyNode is set if each row ends with the name of this one.
	everyNode bool
	db        *database.DB
	*database.Version
	user  catalog.Subject
	out   operators.Output
	rows  *batch.Batch
	count uint64
	// surveyed is set by the first call of survey.
	surveyed *diagnosis.Survey
	// err is the first failure of the output, after which rows are dropped.
	err error
}

// readable returns the relations that the user may read. The state of any other can quote its
// rows, in a dead letter or an error.
func (s *scan) readable() []*catalog.Relation {
	return slices.DeleteFunc(s.Catalog.All(), func(r *catalog.Relation) bool { return !s.user.Reads(r) })
}

// add appends a row. An empty string is NULL.
func (s *scan) add(row ...any) {
	if s.err != nil {
		return
	}
	node, birth := s.node()
	if s.everyNode {
		row = append(row, node)
	}
	for i, cell := range row {
		switch c := s.rows.Columns[i]; v := cell.(type) {
		case nil:
			c.AppendNull()
		case string:
			if v == "" {
				c.AppendNull()
			} else {
				c.AppendRaw([]byte(strings.ReplaceAll(strings.ToValidUTF8(v, "\uFFFD"), "\x00", "\uFFFD")))
			}
		case []byte:
			c.AppendRaw(v)
		case bool:
			batch.Append(c, v)
		case int32:
			batch.Append(c, v)
		case int64:
			batch.Append(c, v)
		case float64:
			batch.Append(c, v)
		case time.Time:
			batch.Append(c, v.UnixMicro())
		case time.Duration:
			batch.Append(c, types.Span{Micros: v.Microseconds()})
		default:
			panic(fmt.Sprintf("system: no column takes a %T", cell))
		}
	}
	batch.Append(s.rows.Columns[len(row)], types.WrittenID(uint64(birth), s.count))
	s.rows.Ops, s.count = append(s.rows.Ops, batch.Insert), s.count+1
	s.err = operators.DrainFull(s.rows, s.out)
}
