package kafka

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// cause is why a source cannot go on without a decision. It is stored.
type cause string

const (
	recreated   cause = "recreated"
	expired     cause = "expired"     // retention removed the range
	truncated   cause = "truncated"   // the range was read, and the log has lost it
	undecodable cause = "undecodable" // every record in the range is bad
	damaged     cause = "damaged"     // the range is a batch that cannot be read
	oversized   cause = "oversized"   // the range is, or begins, a batch beyond the limit in Detail
)

// stop is a cause, and the offsets from From up to To that it concerns.
type stop struct {
	Cause     cause
	Partition int32
	From, To  int64
	Detail    string `json:",omitempty"`
}

// firstStop returns the stop of the lowest partition that has one, or nil.
func (st *state) firstStop() *stop {
	for _, p := range slices.Sorted(maps.Keys(st.partitions)) {
		if s := st.partitions[p].Stop; s != nil {
			return s
		}
	}
	return nil
}

// Stopped returns the error that has stopped the source, if one has.
func (c *Connector) Stopped(snapshot *storage.Snapshot) error {
	_, err := c.Reached(snapshot, Targets{})
	return err
}

// explain says what happened and which statement goes on from it.
func (c *Connector) explain(s *stop) *sqlerr.Error {
	resume := c.resumeStatement()
	resumeAt := func(offset int64) string { return fmt.Sprintf("%s AT OFFSETS (%d = %d)", resume, s.Partition, offset) }
	span := describeRange(s.From, s.To)
	switch s.Cause {
	case recreated:
		return c.errorf(sqlerr.ObjectNotInPrerequisiteState, "topic %q was deleted and created again", c.options.topic).
			WithHint("The stored offsets belong to the old topic. To read the new one from its beginning: %s AT EARLIEST. In a mirror of the old, go on AT OFFSETS or AT TIMESTAMP", resume)
	case expired:
		return c.errorf(sqlerr.ObjectNotInPrerequisiteState, "partition %d no longer has %s", s.Partition, span).
			WithHint("Kafka's retention removed them. To go on without them: %s SKIP MISSING", resume)
	case truncated:
		return c.errorf(sqlerr.ObjectNotInPrerequisiteState, "partition %d was truncated, and has lost %s", s.Partition, span).
			WithHint("Rows that were read from there stay. To read what the log has there now: %s", resumeAt(s.From))
	case undecodable:
		return c.errorf(sqlerr.DataException, "partition %d has too many bad records in a row, at %s: %s", s.Partition, span, s.Detail).
			WithHint("Check the encoding and the columns. To go on without these records: %s", resumeAt(s.To))
	case oversized:
		return c.errorf(sqlerr.ProgramLimitExceeded, "partition %d has a record batch at %s that exceeds the limit of %s", s.Partition, span, s.Detail).
			WithHint("The limit grows with --memory, up to 64 MiB. Raise that, and then: %s. To go on without the batch: %s", resume, resumeAt(s.To))
	default:
		return c.errorf(sqlerr.DataCorrupted, "partition %d has an unreadable record batch at %s: %s", s.Partition, span, s.Detail).
			WithHint("To try again: %s. To go on without it: %s", resume, resumeAt(s.To))
	}
}

func (c *Connector) resumeStatement() string { return alterStatement(c.latest.Load()) + " RESUME" }

func alterStatement(r *catalog.Relation) string {
	name := identifier(r.Name)
	if r.FullName().String() != r.Name {
		name = identifier(r.Schema) + "." + name
	}
	return fmt.Sprintf("ALTER %s %s", strings.ToUpper(string(r.Kind)), name)
}

// errorf returns an error that begins with the relation's name.
func (c *Connector) errorf(code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(code, "%s %q: %s", c.relation.Kind, c.name(), fmt.Sprintf(format, args...))
}

// describeRange names the offsets from from up to, but without, to.
func describeRange(from, to int64) string {
	if to-from <= 1 {
		return fmt.Sprintf("offset %d", from)
	}
	return fmt.Sprintf("offsets %d to %d", from, to-1)
}

var plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func identifier(name string) string {
	if plainIdentifier.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
