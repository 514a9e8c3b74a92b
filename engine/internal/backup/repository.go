// Package backup keeps checkpoints of the store in a directory or an S3 bucket. It is
// not part of weir's public API, though what it writes is a versioned format:
//
//	backups/ID.json        a manifest, which is written last and is the backup
//	files/SHA256-ID        a file's bytes, and the backup that first needed them
//	leases/KIND-TERM-NONCE a backup or a prune that is under way
//
// A backup shares the files that its predecessor's manifest names, and copies the rest
// under its own ID. So a name is written once, and an object that no manifest names is
// garbage for good: deleting it is safe however late it happens. With the hash alone as
// the name, a prune that stalled past its lease could delete what a newer backup shares.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"syscall"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/s3client"
)

const (
	manifestsDir = "backups/"
	filesDir     = "files/"
	leasesDir    = "leases/"

	// unfinished matches what a directory adds to the name of a file that is being written.
	unfinished = `(\.[0-9a-f]+\.tmp)?`

	pageSize = 10_000
	// listAttempts bounds the listings of a directory whose files vanish meanwhile.
	listAttempts = 5
)

// Repository is an open Location. It is safe for concurrent use.
type Repository struct {
	Location
	bucket *blob.Bucket
	// upload makes an object appear whole and durable, or not at all. blob's own
	// writers will not do: one does not sync, and the other buffers tens of megabytes.
	upload func(ctx context.Context, key string, content *io.SectionReader) error
	// remove takes one request. blob's own would first ask S3 whether the object exists.
	remove     func(ctx context.Context, key string) error
	disconnect func()
}

// Open opens a location that exists. The caller closes it.
func (l Location) Open(ctx context.Context) (*Repository, error) {
	r := &Repository{Location: l, disconnect: func() {}}
	var err error
	if l.s3 != nil {
		err = r.openS3(ctx)
	} else {
		err = r.openDirectory()
	}
	if err != nil {
		return nil, r.failed(ctx, "open", err)
	}
	return r, nil
}

// Create is Open that first makes a missing directory. It makes no bucket.
func (l Location) Create(ctx context.Context) (*Repository, error) {
	if l.s3 == nil {
		if err := makeDirectories(l.dir); err != nil {
			return nil, l.failed(ctx, "create", err)
		}
	}
	return l.Open(ctx)
}

// Close drops the connections.
func (r *Repository) Close() {
	_ = r.bucket.Close() // fails only if called twice
	r.disconnect()
}

// failed gives the failure of an action on the location its SQLSTATE.
func (l Location) failed(ctx context.Context, action string, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	code, cause := sqlerr.IOError, err.Error()
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		cause = path.Error()
	} else if refusal := s3client.Refusal(err); refusal != "" {
		cause = refusal
	}
	if errors.Is(err, syscall.ENOSPC) {
		code = sqlerr.DiskFull
	}
	return sqlerr.New(code, "cannot %s %s: %s", action, l, cause)
}

// isMissing reports that one object is not there. blob says the same of a bucket that does not
// exist, and of any 404 from a server that is not S3.
func (l Location) isMissing(err error) bool {
	if l.s3 != nil {
		return s3client.Refused(err, "NoSuchKey")
	}
	return gcerrors.Code(err) == gcerrors.NotFound
}

func (r *Repository) put(ctx context.Context, key string, content *io.SectionReader) error {
	return r.failed(ctx, "write "+key+" to", r.upload(ctx, key, content))
}

func (r *Repository) putText(ctx context.Context, key, text string) error {
	return r.Put(ctx, key, []byte(text))
}

// Put writes an object that is not part of a backup.
func (r *Repository) Put(ctx context.Context, key string, content []byte) error {
	return r.put(ctx, key, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

// ErrMissing is what Get wraps if there is no such object.
var ErrMissing = sqlerr.New(sqlerr.DataCorrupted, "it is missing")

// Get reads a whole object.
func (r *Repository) Get(ctx context.Context, key string) ([]byte, error) {
	reader, err := r.download(ctx, key)
	var content []byte
	if r.isMissing(err) {
		return nil, fmt.Errorf("cannot read %s from %s: %w", key, r, ErrMissing)
	} else if err == nil {
		defer reader.Close()
		content, err = io.ReadAll(reader)
	}
	return content, r.failed(ctx, "read "+key+" from", err)
}

// Keys lists a directory.
func (r *Repository) Keys(ctx context.Context, dir string) ([]string, error) {
	objects, err := r.list(ctx, dir)
	return slices.Collect(maps.Keys(objects)), err
}

// Remove deletes an object, if it is there.
func (r *Repository) Remove(ctx context.Context, key string) error {
	if err := r.remove(ctx, key); !r.isMissing(err) {
		return r.failed(ctx, "delete "+key+" from", err)
	}
	return nil
}

// object is what a listing says of one. Its time is by the location's clock.
type object struct {
	size    int64
	written time.Time
}

// list returns the objects in one of the directories, by key.
func (r *Repository) list(ctx context.Context, dir string) (objects map[string]object, err error) {
	for range listAttempts {
		if objects, err = r.listOnce(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return objects, r.failed(ctx, "list", err)
}

func (r *Repository) listOnce(ctx context.Context, dir string) (map[string]object, error) {
	if r.s3 == nil {
		if err := checkReadable(r.dir, dir); err != nil {
			return nil, err
		}
	}
	objects := map[string]object{}
	for token := blob.FirstPageToken; len(token) > 0; {
		page, next, err := r.bucket.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: dir})
		if err != nil {
			return nil, err
		}
		for _, o := range page {
			objects[o.Key] = object{size: o.Size, written: o.ModTime}
		}
		token = next
	}
	return objects, nil
}

// bufferSize is the memory that copying or hashing one file takes.
const bufferSize = 256 << 10

// pour copies through buffer, until the end of from or of ctx.
func pour(ctx context.Context, to io.Writer, from io.Reader, buffer []byte) (total int64, err error) {
	for ctx.Err() == nil {
		n, err := from.Read(buffer)
		if _, err := to.Write(buffer[:n]); err != nil {
			return total, err
		}
		if total += int64(n); err == io.EOF {
			return total, nil
		} else if err != nil {
			return total, err
		}
	}
	return total, context.Cause(ctx)
}
