package filesink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/weirdb/weir/operators/sink"
)

const (
	// private holds a folder for each sink. Readers pass over it, for its underscore.
	private      = "_weir/"
	stagedSuffix = ".staged"
	// maxEntryBytes is many times what an entry takes.
	maxEntryBytes = 16 << 10
)

var errSuperseded = errors.New("another writer has taken this one's place, or the record of the progress is gone")

// place is a directory or a bucket. Keys are relative to it. All that returns is durable.
type place interface {
	fmt.Stringer
	// prepare checks that the place will serve, and makes it if it can.
	prepare(ctx context.Context, folder string) error
	// read returns a small object and its version, which is empty if there is none.
	read(ctx context.Context, key string) (content []byte, version string, err error)
	// replace writes one if it still has that version, and else fails with errSuperseded.
	replace(ctx context.Context, key, version string, content []byte) (next string, err error)
	// create returns a file to write, of which stage then makes the object.
	create(key string) (*os.File, error)
	stage(ctx context.Context, key string, f *os.File) error
	// move and remove do nothing if the object is not there.
	move(ctx context.Context, from, to string) error
	remove(ctx context.Context, key string) error
	// list returns the names of the objects in a folder.
	list(ctx context.Context, folder string) ([]string, error)
	close()
}

// ledger commits files to a place that has no transactions, only one object that can be
// replaced on the condition that nobody else has:
//
//  1. stage the file, under a name that no reader looks for
//  2. replace the entry with one that has the progress and names the file: the commit
//  3. move the file to its public name
//
// A new writer replaces the entry first, so the last one's step 2 fails from then on. Then it
// does the step 3 that the entry names, which is harmless to repeat. Nothing depends on the
// public files, which their owner may move or delete. But on S3 a move is a copy and a delete,
// so a file that is taken away between those can come back, under the same name.
type ledger struct {
	place place
	sink  string
	// entry and version are what this writer last read or wrote.
	entry   entry
	version string
}

type entry struct {
	// Token is a writer's own. With Serial it makes each entry differ from all before.
	Token    string
	Serial   int64
	Progress *sink.Progress
	// Files counts those that have been committed, and File names the last.
	Files int64
	File  string
}

func (l *ledger) folder() string            { return private + l.sink + "/" }
func (l *ledger) key() string               { return l.folder() + "progress" }
func (l *ledger) staged(file string) string { return l.folder() + file + stagedSuffix }

// next names the file of the next commit. Names sort in the order of their commits.
func (l *ledger) next() string {
	return fmt.Sprintf("%s-%010d-%s", l.sink, l.entry.Files+1, l.entry.Token)
}

func (l *ledger) read(ctx context.Context) (*sink.Progress, error) {
	content, version, err := l.place.read(ctx, l.key())
	if err != nil {
		return nil, err
	}
	l.entry, l.version = entry{}, version
	if version != "" && (json.Unmarshal(content, &l.entry) != nil || l.entry.Token == "" || awkward.MatchString(l.entry.File)) {
		return nil, fmt.Errorf("%s is not a record that weir wrote", l.key())
	}
	return l.entry.Progress, nil
}

func (l *ledger) write(ctx context.Context) (err error) {
	l.entry.Serial++
	content, _ := json.Marshal(l.entry) // it has only numbers and strings
	l.version, err = l.place.replace(ctx, l.key(), l.version, content)
	return err
}

func (l *ledger) publish(ctx context.Context) error {
	if l.entry.File == "" {
		return nil
	}
	return l.place.move(ctx, l.staged(l.entry.File), l.entry.File+".parquet")
}

// fence also deletes the files that can no longer be committed. It lists them before it
// writes, since one that it found afterwards might be a still later writer's.
func (l *ledger) fence(ctx context.Context) (*sink.Progress, error) {
	found, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	names, err := l.place.list(ctx, l.folder())
	if err != nil {
		return nil, err
	}
	l.entry.Token = strings.ToLower(rand.Text()[:12])
	if err = l.write(ctx); err == nil {
		err = l.publish(ctx)
	}
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, stagedSuffix) {
			err = l.place.remove(ctx, l.folder()+name)
		}
	}
	return found, err
}

// commit commits the progress, and the next file if that has been staged.
func (l *ledger) commit(ctx context.Context, p sink.Progress, staged bool) error {
	if l.entry.Progress, l.entry.File = &p, ""; staged {
		l.entry.File = l.next()
		l.entry.Files++
	}
	if err := l.write(ctx); err != nil {
		return err
	}
	return l.publish(ctx)
}
