package database

import (
	"context"
	"crypto/rand"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
)

// solo is the Crew of a server that is in no cluster. Its own store is the commit point.
type solo struct {
	db *DB
	// hashes belongs to the holder of backupLock.
	hashes backup.Hashes
}

func (s solo) Begin(context.Context, metadata.State) (Shift, error) {
	return soloShift{s.db.NewHand(dataflow.Alone(s.db.options.Parallelism))}, nil
}

// Writer differs for each process, so that a server on a copy of the directory is found out.
func (solo) Writer() string { return rand.Text() }

type soloShift struct{ *Hand }

func (s soloShift) Throttle()                   { s.Graph.Throttle() }
func (s soloShift) Activity() dataflow.Activity { return s.Graph.Activity() }
func (s soloShift) Err() error                  { return s.Graph.Err() }
func (s soloShift) Unsealed(step Step) []string { return step.Barrier.Unsealed() }

func (s soloShift) Failed() <-chan struct{} {
	if s.Graph == nil {
		return nil
	}
	return s.Graph.Failed()
}

func (s soloShift) Writes(step Step) bool {
	return step.Edits() || s.db.Store.Pending(step.After.Epoch)
}

// Commit lets only a step without a graph, which is small and may be what frees the disk,
// use the disk's reserve.
func (s soloShift) Commit(step Step) (written storage.Committed, err error) {
	store := s.db.Store
	if !s.Writes(step) {
		s.Show(step, nil)
		return written, nil
	}
	if err := store.Room(); err != nil && step.Running {
		return written, err
	}
	dropped, err := metadata.Seal(store, step.After.Record, step.Before.Catalog, step.After.Catalog)
	if err == nil {
		written, err = store.Commit(step.After.Epoch, dropped)
	}
	if err == nil {
		s.Show(step, store.Snapshot())
	}
	return written, err
}

type soloCut struct {
	*storage.Checkpoint
	hashes backup.Hashes
	epoch  int64
}

func (s solo) Checkpoint(ctx context.Context) (Cut, error) {
	checkpoint, err := s.db.Store.Checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	record, err := metadata.LoadRecord(checkpoint.Snapshot)
	if checkpoint.ReleaseSnapshot(); err != nil {
		checkpoint.Release()
		return nil, err
	}
	return soloCut{checkpoint, s.hashes, int64(record.Epoch)}, nil
}

func (c soloCut) Describe(run *BackupRun) {
	run.Epoch, run.Files, run.Bytes, run.Stall = c.epoch, int64(len(c.Files)), c.Size(), c.Stall
}

func (c soloCut) Copy(ctx context.Context, w *backup.Writer, _ backup.Location, how backup.Source) ([]backup.Part, error) {
	how.Checkpoint, how.Vnodes, how.Hashes = c.Checkpoint, storage.AllVnodes, c.hashes
	part, err := w.Copy(ctx, how)
	return []backup.Part{part}, err
}
