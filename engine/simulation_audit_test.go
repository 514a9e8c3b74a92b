//go:build simulation

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
)

// belief is what a part of the database must be: sure, or next while a statement may have committed.
// Once next has been seen or acknowledged, there is no way back.
type belief[T any] struct {
	sure T
	next *T
}

// confirm compares what the database shows with the belief, and learns from it.
func (b *belief[T]) confirm(compare func(T) error) error {
	err := compare(b.sure)
	if err != nil && b.next != nil && compare(*b.next) == nil {
		b.sure, b.next, err = *b.next, nil, nil
	}
	return err
}

// commitSeen is a commit that has passed its audit.
type commitSeen struct {
	epoch  int64
	paused bool
	now    int64
	// rows has each relation's, and under "offsets NAME" and "letters NAME" those of each source's system views.
	rows contents
	// The beliefs as they then were.
	tables contents
	schema belief[simSchema]
}

// auditor checks each commit against the model. Its lock guards all its fields, and holds back the next commit.
type auditor struct {
	sync.Mutex
	// db is nil while there is none to audit.
	db     *engine.DB
	disk   *simDisk
	broker *simBroker

	tables belief[contents]
	schema belief[simSchema]
	paused belief[bool]
	// latestTime is the furthest that the clock has been.
	latestTime int64

	last commitSeen
	// seen has the commits of this lineage, by epoch.
	seen    map[int64]commitSeen
	failure error
}

var simSources = []string{"clicks", "ticks", "latest"}

// audit checks the last commit, unless it has.
func (a *auditor) audit() {
	a.Lock()
	defer a.Unlock()
	for a.db != nil && a.failure == nil {
		failures, _ := a.disk.state()
		err := a.db.WhileOpen(a.auditOnce)
		switch failuresSince, off := a.disk.state(); {
		case err == nil, engine.SQLState(err) == "57P01":
			return
		case errors.Is(err, errOvertaken):
		case !errors.As(err, new(unreadable)):
			a.failure = err
		case off:
			return
		case failuresSince == failures:
			a.failure = err
		}
	}
}

// errOvertaken says that a commit was already on its way when the audit began.
var errOvertaken = errors.New("another commit has come")

// unreadable is the failure of an audit's own reads.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

func (a *auditor) lastCommit() (metadata.Record, *catalog.Catalog, error) {
	v := a.db.Inner().Pin()
	defer v.Release()
	record, err := metadata.LoadRecord(v.Snapshot)
	return record, v.Catalog, err
}

func (a *auditor) auditOnce() error {
	record, relations, err := a.lastCommit()
	if err != nil {
		return unreadable{err}
	} else if int64(record.Epoch) == a.last.epoch && a.last.rows != nil {
		return nil
	}
	definitions := map[string]string{}
	for _, r := range relations.All() {
		if r.Suspended != "" {
			return fmt.Errorf("%s is suspended: %s", r, r.Suspended)
		} else if !r.Creating && r.Kind != catalog.Source && r.Kind != catalog.Sink {
			definitions[r.Name] = r.SQL
		}
	}
	rows, err := a.readAll(definitions)
	if after, _, failure := a.lastCommit(); failure != nil {
		return unreadable{failure}
	} else if after.Epoch != record.Epoch {
		return errOvertaken
	} else if err != nil {
		return unreadable{err}
	}
	c := commitSeen{epoch: int64(record.Epoch), paused: record.Paused, now: total(rows["clock"]).latest, rows: rows}
	if err := errors.Join(a.checkSuccession(c), a.checkRows(c, definitions)); err != nil {
		return fmt.Errorf("the commit of epoch %d: %w", c.epoch, err)
	}
	c.tables, c.schema = a.tables.sure, a.schema
	a.last, a.seen[c.epoch] = c, c
	return nil
}

// readAll reads all relations with one query.
func (a *auditor) readAll(relations map[string]string) (contents, error) {
	parts := []string{
		"SELECT 'offsets ' || source, partition::bigint, next_offset, 0::bigint FROM weir.source_partitions",
		`SELECT 'letters ' || source, partition::bigint, "offset", 0::bigint FROM weir.dead_letters`,
	}
	for name := range relations {
		parts = append(parts, fmt.Sprintf("SELECT '%s', k, v, date_part('epoch', t)::bigint FROM %[1]s", name))
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	rows := contents{}
	for record, err := range a.db.Query(ctx, strings.Join(parts, " UNION ALL ")) {
		if err != nil {
			return nil, err
		}
		for i := range int(record.NumRows()) {
			name := strings.Clone(record.Column(0).(*array.String).Value(i))
			number := func(column int) int64 { return record.Column(column).(*array.Int64).Value(i) }
			rows[name] = append(rows[name], fact{number(1), number(2), number(3)})
		}
	}
	return rows, nil
}

func compareFacts(name string, got, want []fact) error {
	if slices.Equal(sortedFacts(got), sortedFacts(want)) {
		return nil
	}
	text := func(rows []fact) (lines []string) {
		for _, f := range rows {
			lines = append(lines, fmt.Sprint(f))
		}
		return lines
	}
	return fmt.Errorf("%s differs:\n%s", name, difference(text(got), text(want)))
}

func compareContents(got, want contents) (err error) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		err = errors.Join(err, compareFacts(name, got[name], want[name]))
	}
	return err
}

// checkSuccession compares a commit with the one before it.
func (a *auditor) checkSuccession(c commitSeen) error {
	err := a.paused.confirm(func(paused bool) error {
		if c.paused != paused {
			return fmt.Errorf("paused is %v", c.paused)
		}
		return nil
	})
	if c.now < a.last.now || c.now > a.latestTime {
		err = errors.Join(err, fmt.Errorf("now() has gone from %d to %d, and the clock no further than %d", a.last.now, c.now, a.latestTime))
	}
	for _, source := range simSources {
		for _, was := range a.last.rows["offsets "+source] {
			if !slices.ContainsFunc(c.rows["offsets "+source], func(is fact) bool { return is.k == was.k && is.v >= was.v }) {
				err = errors.Join(err, fmt.Errorf("partition %d of %s has gone back from offset %d", was.k, source, was.v))
			}
		}
	}
	if a.last.paused && c.paused {
		if changed := compareContents(c.rows, a.last.rows); changed != nil {
			err = errors.Join(err, fmt.Errorf("during a pause %w", changed))
		}
	}
	return err
}

// checkRows recomputes every relation, from the statements so far and the offsets that the commit has.
func (a *auditor) checkRows(c commitSeen, definitions map[string]string) error {
	if err := a.tables.confirm(func(tables contents) error { return compareContents(c.rows, tables) }); err != nil {
		return err
	}
	if err := a.schema.confirm(func(s simSchema) error { return compareSchema(definitions, s) }); err != nil {
		return err
	}
	inputs, want := maps.Clone(a.tables.sure), contents{}
	for _, source := range simSources {
		read := a.broker.read(source, c.rows["offsets "+source])
		inputs[source], want["letters "+source] = read.rows, read.letters
		if source == "ticks" { // windows may close after their watermark's commit, but never before
			closed := min(read.watermark, total(c.rows["closed"]).latest)
			want["closed"] = closedWindows(read.rows, closed)
		}
	}
	inputs["latest"] = lastOfEachKey(inputs["latest"])
	want["latest"], want["clicked"] = inputs["latest"], inputs["clicks"]
	maps.Copy(want, a.schema.sure.recompute(inputs, c.now))
	return compareContents(c.rows, want)
}

func closedWindows(ticks []fact, watermark int64) []fact {
	return where(windowCounts(ticks, tickWindow, tickWindow), func(f fact) bool { return f.t <= watermark })
}

func compareSchema(definitions map[string]string, s simSchema) error {
	strays := maps.Clone(definitions)
	for _, v := range s {
		if v.depth > 0 && !strings.Contains(definitions[v.name], v.mark) {
			return fmt.Errorf("%s should have %s in its definition, which is %q", v.name, v.mark, definitions[v.name])
		}
		delete(strays, v.name)
	}
	maps.DeleteFunc(strays, func(name, _ string) bool { return name == "clock" || name == "clicked" || name == "closed" })
	if len(strays) > 0 {
		return fmt.Errorf("these should not exist: %q", strays)
	}
	return nil
}

// checkFlushed checks that the last commit has all of the topics, and a time no earlier than the clock's.
func (a *auditor) checkFlushed(now int64) (err error) {
	a.Lock()
	defer a.Unlock()
	for _, source := range simSources {
		read := a.broker.read(source, a.last.rows["offsets "+source])
		if !read.whole {
			err = errors.Join(err, fmt.Errorf("%s has records left to read", source))
		} else if source == "ticks" {
			err = errors.Join(err, compareFacts("closed", a.last.rows["closed"], closedWindows(read.rows, read.watermark)))
		}
	}
	if a.last.now < now {
		err = errors.Join(err, fmt.Errorf("now() is %d, and the clock at %d", a.last.now, now))
	}
	return err
}

// checkNoneMissed checks that every commit which the database lists has had its audit.
func (a *auditor) checkNoneMissed(ctx context.Context) error {
	a.Lock()
	defer a.Unlock()
	for record, err := range a.db.Query(ctx, "SELECT epoch FROM weir.epochs WHERE epoch < $1", a.last.epoch) {
		if err != nil {
			return err
		}
		for _, epoch := range record.Column(0).(*array.Int64).Int64Values() {
			if _, audited := a.seen[epoch]; !audited {
				return fmt.Errorf("the commit of epoch %d has had no audit", epoch)
			}
		}
	}
	return nil
}
