package database

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
)

// feed is a source together with some of the scans that read it.
type feed struct {
	source    *catalog.Relation
	connector *kafka.Connector
	readers   []plan.TableID
	// targets is what the topic held when aim was called.
	targets kafka.Targets
}

// feeds returns the sources that the plans of some relations of c read.
func (db *DB) feeds(c *catalog.Catalog, relations ...*catalog.Relation) []*feed {
	var feeds []*feed
	byID := map[plan.RelationID]*feed{}
	for _, r := range relations {
		if r.Plan == nil {
			continue
		}
		r.Plan.Walk(func(n *plan.Node) {
			scan, ok := n.Op.(*plan.SourceScan)
			if !ok || c.Relation(scan.Relation) == nil {
				return
			}
			if byID[scan.Relation] == nil {
				f := &feed{source: c.Relation(scan.Relation)}
				if f.connector, ok = db.Connector(f.source); !ok {
					return
				}
				feeds, byID[scan.Relation] = append(feeds, f), f
			}
			byID[scan.Relation].readers = append(byID[scan.Relation].readers, scan.Reader)
		})
	}
	return feeds
}

// aim asks the brokers what each feed's topic holds now.
func aim(ctx context.Context, feeds []*feed) (err error) {
	for _, f := range feeds {
		if f.targets, err = f.connector.Targets(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reached reports whether every reader that still exists has met its targets.
func reached(v *Version, feeds []*feed) (bool, error) {
	all := true
	for _, f := range feeds {
		if v.Catalog.Relation(f.source.ID) == nil {
			continue
		}
		ok, err := f.connector.Reached(v.Snapshot, f.targets, f.readers...)
		if err == nil && !ok {
			err = kafka.Paused(v.Catalog.Relation(f.source.ID))
		}
		if err != nil {
			return false, err
		}
		all = all && ok
	}
	return all, nil
}

// describe says how far behind each feed is, and why, for weir.waits.
func (db *DB) describe(feeds []*feed) (parts []string) {
	v := db.Pin()
	defer v.Release()
	if v.Paused {
		return []string{"PAUSE"}
	}
	for _, f := range feeds {
		part := Names(f.source)
		switch status, err := f.connector.Status(v.Snapshot); {
		case err != nil:
			part += ": " + err.Error()
		case status.State == kafka.Retrying || status.State == kafka.Stopped:
			part += fmt.Sprintf(" (%s: %s)", status.State, status.LastError)
		case status.Lag != kafka.Unknown:
			part += fmt.Sprintf(" (lag %d)", status.Lag)
		}
		parts = append(parts, part)
	}
	return parts
}

// FlushSources waits until all that the topics hold now is visible in the
// relations that read them, with the windows that it closes. It fails if a source has stopped or cannot be reached.
func (db *DB) FlushSources(ctx context.Context, waiter string) error {
	v := db.Pin()
	feeds := db.feeds(v.Catalog, v.Catalog.All()...)
	v.Release()
	wait := db.Waits.Begin(waits.Wait{Waiter: waiter, Kind: "catch-up", Object: "all sources", Holders: func() []string { return db.describe(feeds) }})
	defer db.Waits.End(wait)
	if v.Paused {
		return errPaused("flush the sources")
	}
	if err := aim(ctx, feeds); err != nil {
		return err
	}
	if err := db.Flush(ctx, waiter); err != nil {
		return err
	}
	timed := slices.DeleteFunc(slices.Clone(feeds), func(f *feed) bool { return f.source.EventTime == nil })
	err := db.await(ctx, func(v *Version) (bool, error) {
		if v.Paused {
			return false, errPaused("flush the sources")
		}
		// A reader that was dropped, suspended or replaced meanwhile would never get there.
		running := map[plan.TableID]bool{}
		for _, r := range v.Catalog.All() {
			for _, id := range r.Tables() {
				running[*id] = r.Suspended == ""
			}
		}
		for _, f := range feeds {
			f.readers = slices.DeleteFunc(f.readers, func(reader plan.TableID) bool { return !running[reader] })
		}
		ok, err := reached(v, feeds)
		return ok && !slices.ContainsFunc(timed, func(f *feed) bool { return f.connector.WithholdsWatermark() }), err
	})
	if err != nil || len(timed) == 0 {
		return err
	}
	return db.Flush(ctx, waiter) // the last watermark may be of an epoch that has yet to commit
}

var resumeModes = map[parser.ResumeMode]kafka.ResumeMode{
	parser.ResumeInPlace:     kafka.TryAgain,
	parser.ResumeSkipMissing: kafka.SkipMissing,
	parser.ResumeAtEarliest:  kafka.AtEarliest,
	parser.ResumeAtLatest:    kafka.AtLatest,
	parser.ResumeAtTimestamp: kafka.AtTimestamp,
	parser.ResumeAtOffsets:   kafka.AtOffsets,
}

// Resume lifts a source's stop or pause, and moves it as the statement says.
func (db *DB) Resume(ctx context.Context, by Caller, s *stmt.Resume) error {
	r := s.Relation
	connector, ok := db.Connector(r)
	if !ok {
		return errDropped(r)
	}
	// Two plans made from one state would each be right alone, and wrong together.
	pass, err := db.Gate.Enter(ctx, by.entry(r))
	if err != nil {
		return timedOut(err)
	}
	v := db.Pin().Within(ctx)
	moves, err := connector.PlanResume(ctx, v.Snapshot, kafka.ResumeRequest{Mode: resumeModes[s.Mode], Timestamp: time.UnixMicro(s.Timestamp), Offsets: s.Offsets})
	v.Release()
	if err != nil {
		pass.Leave()
		return err
	}
	resuming := steering(r, moves, func(c *catalog.Connector) { c.Paused = false })
	resuming.release = pass.Leave
	return db.submit(ctx, by.Name, resuming)
}

// Connector returns the connector of a relation that has one, or false if the
// relation has been dropped since the caller's Version.
func (db *DB) Connector(r *catalog.Relation) (*kafka.Connector, bool) { return db.connectors.Get(r.ID) }
