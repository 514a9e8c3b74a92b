// Package filesink delivers rows as Parquet files, to a directory or to S3, exactly once for
// a reader that lists them. It is not part of weir's public API.
package filesink

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/weirdb/weir/operators/format/parquet"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/s3client"
)

const (
	// groupBytes is where a row group ends, unless the budget ends it sooner.
	groupBytes = 8 << 20
	// footerBytes ends a file of very many columns or row groups, whose footer waits in memory.
	footerBytes  = 2 << 20
	abortTimeout = time.Second
)

// Destination is a place for files. A transaction is one file.
type Destination struct {
	ledger            ledger
	writer            *parquet.Writer
	account           *budget.Account
	rollover          time.Duration
	maxRows, maxBytes int64

	// file is the one that is being written, if any is.
	file *os.File
	rows int64
}

// failed also abandons the file.
func (d *Destination) failed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if d.abandon(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := sqlerr.New(sqlerr.IOError, "")
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		*failure = *known
	}
	failure.Message = "cannot write to " + d.ledger.place.String() + ": " + cmp.Or(s3client.Refusal(err), err.Error())
	return failure
}

// Prepare implements sink.Destination.
func (d *Destination) Prepare(ctx context.Context) error {
	return d.failed(ctx, d.ledger.place.prepare(ctx, d.ledger.folder()))
}

// Progress implements sink.Destination.
func (d *Destination) Progress(ctx context.Context) (*sink.Progress, error) {
	d.abandon()
	found, err := d.ledger.read(ctx)
	return found, d.failed(ctx, err)
}

// Fence implements sink.Destination.
func (d *Destination) Fence(ctx context.Context) (*sink.Progress, error) {
	d.abandon()
	found, err := d.ledger.fence(ctx)
	return found, d.failed(ctx, err)
}

// Write implements sink.Destination.
func (d *Destination) Write(ctx context.Context, changes outbox.Chunk) (err error) {
	if d.file == nil {
		if d.file, err = d.ledger.place.create(d.ledger.staged(d.ledger.next())); err != nil {
			return d.failed(ctx, err)
		}
		d.writer.Begin(d.file)
	}
	if err = d.writer.Add(changes.Batch); err != nil {
		return d.failed(ctx, err)
	}
	d.rows += int64(changes.Len())
	room := d.account.Keep(d.writer.Capacity())
	// How much room the rows take in the file is known only once they are there.
	if !room || d.writer.Gathered() >= min(groupBytes, d.maxBytes) {
		err = d.writer.Flush()
	}
	if !room {
		d.writer.Release()
		d.account.Set(d.writer.Capacity())
	}
	return d.failed(ctx, err)
}

// Due implements sink.Destination. A file holds whole epochs, unless it is full.
func (d *Destination) Due(m sink.Moment) bool {
	full := d.writer.Written() >= d.maxBytes || d.rows >= d.maxRows || d.writer.Footer() >= footerBytes
	return full || m.Whole && m.Age >= d.rollover
}

// Commit implements sink.Destination.
func (d *Destination) Commit(ctx context.Context, p sink.Progress) error {
	staged := d.file != nil
	if staged {
		err := d.writer.End()
		if err == nil {
			err = d.ledger.place.stage(ctx, d.ledger.staged(d.ledger.next()), d.file)
		}
		if err != nil {
			return d.failed(ctx, err)
		}
		d.forget() // from here on it may be committed, whatever the error
	}
	return d.failed(ctx, d.ledger.commit(ctx, p, staged))
}

func (d *Destination) forget() {
	d.writer.Discard()
	d.account.Set(0)
	d.file.Close()
	d.file, d.rows = nil, 0
}

// abandon deletes the file that is being written.
func (d *Destination) abandon() {
	if d.file == nil {
		return
	}
	d.forget()
	ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
	defer cancel()
	_ = d.ledger.place.remove(ctx, d.ledger.staged(d.ledger.next())) // or else the next writer does
}

// Close implements sink.Destination.
func (d *Destination) Close() {
	d.abandon()
	d.ledger.place.close()
}
