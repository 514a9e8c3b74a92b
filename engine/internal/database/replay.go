package database

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// replay reads a connector's dead letters again, and gives notice of what became of them.
func (db *DB) replay(ctx context.Context, by Caller, r *catalog.Relation) error {
	connector, ok := db.Connector(r)
	if !ok {
		return errDropped(r)
	}
	replay, err := kafka.NewReplay(r)
	if err != nil {
		return err
	}
	defer replay.End()
	if err := db.alter(ctx, by.entry(r), []*catalog.Relation{r}, steering(r, replay, func(*catalog.Connector) {})); err != nil {
		return err
	}
	holders := func() []string { return db.describe([]*feed{{source: r, connector: connector}}) }
	defer db.Waits.End(db.Waits.Begin(waits.Wait{Waiter: by.Name, Kind: "replay", Object: Names(r), Holders: holders}))
	return db.await(ctx, func(v *Version) (bool, error) {
		now := v.Catalog.Relation(r.ID)
		switch counts, done, err := replay.Outcome(v.Epoch); {
		case now == nil:
			return false, errDropped(r)
		case err != nil:
			return false, err
		case done:
			status, err := connector.Status(v.Snapshot)
			by.Notice(replayNotice(counts, status.DeadLetters))
			return true, err
		case v.Paused:
			return false, errPaused("replay the dead letters of " + Names(now))
		}
		return false, cmp.Or(kafka.Paused(now), connector.Stopped(v.Snapshot))
	})
}

func replayNotice(counts kafka.Replayed, left int64) sqlerr.Notice {
	n := sqlerr.Notice{Message: fmt.Sprintf("dead letters: %d replayed, %d dropped for a later record of their key, %d left", counts.Rows, counts.Superseded, left)}
	if left > 0 {
		n.Hint = fmt.Sprintf("%d were refused again, and weir.dead_letters says why. Kafka no longer has any others, unless they are new.", counts.Kept)
	}
	return n
}
