package session

import (
	"errors"
	"iter"

	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// done is the result of a statement that returns no rows: its tag.
type done string

func (done) Fields() []types.Field       { return nil }
func (done) Next() (*batch.Batch, error) { return nil, nil }
func (d done) Tag() string               { return string(d) }
func (done) Close()                      {}

// rows lets a client pull from operators that push. They run as a coroutine, one
// batch for each call of Next, so a slow client holds one batch and no more.
type rows struct {
	tag     string
	fields  []types.Field
	next    func() (*batch.Batch, bool)
	stop    func()
	release func()
	err     error
}

var errUnread = errors.New("the client has closed the result")

func newRows(tag string, fields []types.Field, release func(), produce func(operators.Output) error) *rows {
	r := &rows{tag: tag, fields: fields, release: release}
	r.next, r.stop = iter.Pull(func(yield func(*batch.Batch) bool) {
		r.err = produce(operators.OutputFunc(func(b *batch.Batch) error {
			if !yield(b) {
				return errUnread
			}
			return nil
		}))
	})
	return r
}

func (r *rows) Fields() []types.Field { return r.fields }
func (r *rows) Tag() string           { return r.tag }

func (r *rows) Next() (*batch.Batch, error) {
	b, _ := r.next()
	return b, r.err
}

func (r *rows) Close() {
	defer r.release()
	r.stop()
}

// spool returns all the rows that produce emits. The caller closes it.
func (s *session) spool(fields []types.Field, produce func(operators.Output) error) (*query.Spool, error) {
	spool := query.NewSpool(s.db.Store.NewTemporary(s.name).Within(s.scratch), typesOf(fields))
	if err := produce(spool); err != nil {
		spool.Close()
		return nil, err
	}
	return spool, nil
}

// spooled is the result whose rows are those of a spool in [from, to).
type spooled struct {
	tag      string
	fields   []types.Field
	spool    *query.Spool
	from, to int64
	// owner is set if the spool goes with the result.
	owner bool
	rows  *batch.Batch
}

func wholeSpool(tag string, fields []types.Field, spool *query.Spool) *spooled {
	return &spooled{tag: tag, fields: fields, spool: spool, to: spool.Len(), owner: true}
}

func (r *spooled) Fields() []types.Field { return r.fields }
func (r *spooled) Tag() string           { return r.tag }

func (r *spooled) Next() (*batch.Batch, error) {
	if r.from >= r.to {
		return nil, nil
	}
	if r.rows == nil {
		r.rows = batch.New(r.spool.Types)
	}
	if err := r.spool.Read(r.rows, r.from, r.to); err != nil {
		return nil, err
	}
	r.from += int64(r.rows.Len())
	return r.rows, nil
}

func (r *spooled) Close() {
	if r.owner {
		r.spool.Close()
	}
}
