package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// WriteMemory is about what a Writer holds, besides its lists of files.
const WriteMemory = 2 * bufferSize

// Hashes remembers the SHA-256 of one open store's immutable files, by name.
type Hashes map[string]string

// Writer makes one backup, and holds a lease until it is closed.
type Writer struct {
	// ID names the backup.
	ID string

	repository *Repository
	// lease is nil in a Writer that has joined another's backup.
	lease *lease
	// stored holds, by hash, the files that need not be copied.
	stored map[string]File
	buffer []byte
}

// Begin waits until no prune is under way, and starts a backup.
func (r *Repository) Begin(ctx context.Context, lineage string, waiting Waiting) (*Writer, error) {
	l, err := r.acquire(ctx, backingUp, waiting)
	if err != nil {
		return nil, err
	}
	w := &Writer{repository: r, lease: l, stored: map[string]File{}, buffer: make([]byte, bufferSize)}
	if err := w.follow(l.ctx, lineage); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Join returns a Writer with which a node can Copy its part of a backup that another has
// begun. It needs no Close.
func (r *Repository) Join(ctx context.Context, id string) (*Writer, error) {
	w := &Writer{repository: r, stored: map[string]File{}, buffer: make([]byte, bufferSize)}
	err := w.follow(ctx, Lineage(id))
	w.ID = id
	return w, err
}

// Context ends when the lease is lost.
func (w *Writer) Context() context.Context { return w.lease.ctx }

// Close ends the backup, whether or not it was written.
func (w *Writer) Close() { w.lease.release() }

// follow names the backup, and finds what it can share with the last of its lineage.
func (w *Writer) follow(ctx context.Context, lineage string) error {
	r := w.repository
	ids, err := r.IDs(ctx)
	if err != nil {
		return err
	}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return Lineage(id) != lineage }); len(ids) == 0 {
		w.ID = nextID(lineage, time.Now(), "")
		return nil
	}
	last := ids[len(ids)-1]
	w.ID = nextID(lineage, time.Now(), last)
	m, err := r.Manifest(ctx, last)
	if err != nil && sqlerr.From(err).Code == sqlerr.DataCorrupted {
		return nil // all the more reason for a backup
	} else if err != nil {
		return err
	}
	objects, err := r.list(ctx, filesDir)
	for _, f := range m.Files() {
		if o, ok := objects[f.key()]; ok && o.size == f.Size {
			w.stored[f.SHA256] = f
		}
	}
	return err
}

// Source is what one part of a backup is made of.
type Source struct {
	Checkpoint *storage.Checkpoint
	Vnodes     storage.Vnodes
	// Hashes is brought up to date with the checkpoint.
	Hashes Hashes
	// Step runs the I/O for one file.
	Step func(context.Context, func() error) error
	// Progress is called between steps, with the bytes dealt with and those of them copied.
	Progress func(done, copied int64)
}

// Unhindered is a Step that needs no permit.
func Unhindered(_ context.Context, io func() error) error { return io() }

// Copy stores the files that the repository lacks.
func (w *Writer) Copy(ctx context.Context, s Source) (Part, error) {
	part := Part{Vnodes: s.Vnodes}
	s.Hashes.keep(s.Checkpoint.Files)
	var done, copied int64
	for _, local := range s.Checkpoint.Files {
		f, shared := w.stored[s.Hashes[local.Name]]
		if !shared {
			err := s.Step(ctx, func() error {
				return s.Checkpoint.ReadFile(local, func(content *io.SectionReader) (err error) {
					f, err = w.copy(ctx, local, content, s.Hashes)
					return err
				})
			})
			if err != nil {
				return Part{}, err
			}
		}
		if done += f.Size; f.CopiedBy == w.ID {
			copied += f.Size
		}
		f.Name = local.Name
		part.Files = append(part.Files, f)
		s.Progress(done, copied)
	}
	return part, nil
}

// Finish writes the manifest of an epoch's parts.
func (w *Writer) Finish(epoch uint64, taken time.Time, parts ...Part) (*Manifest, error) {
	m := &Manifest{ID: w.ID, Epoch: epoch, Taken: taken.UTC(), Format: storage.FormatVersion, Vnodes: storage.VnodeCount, Parts: parts}
	if err := w.publish(w.lease.ctx, m); err != nil {
		return nil, err
	}
	return m, nil
}

// CheckShared fails unless this node sees the files that another has copied.
func (w *Writer) CheckShared(parts []Part) error {
	r := w.repository
	if r.s3 != nil {
		return nil
	}
	objects, err := r.list(w.lease.ctx, filesDir)
	for _, f := range (&Manifest{Parts: parts}).Files() {
		if _, found := objects[f.key()]; !found && err == nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s is not the same directory on every node", r).WithHint("Use a bucket, or a file system that all nodes share.")
		}
	}
	return err
}

// keep forgets the files that have been compacted away.
func (h Hashes) keep(files []storage.CheckpointFile) {
	live := make(map[string]bool, len(files))
	for _, f := range files {
		live[f.Name] = true
	}
	for name := range h {
		if !live[name] {
			delete(h, name)
		}
	}
}

// copy hashes a file, and stores it unless that shows it to be stored already.
func (w *Writer) copy(ctx context.Context, local storage.CheckpointFile, content *io.SectionReader, hashes Hashes) (File, error) {
	hash := sha256.New()
	if _, err := pour(ctx, hash, io.NewSectionReader(content, 0, local.Size), w.buffer); ctx.Err() != nil {
		return File{}, context.Cause(ctx)
	} else if err != nil {
		return File{}, sqlerr.New(sqlerr.IOError, "cannot read file %s of the store: %v", local.Name, err)
	}
	f := File{Size: local.Size, SHA256: hex.EncodeToString(hash.Sum(nil)), CopiedBy: w.ID}
	if before, known := hashes[local.Name]; known && before != f.SHA256 {
		return File{}, sqlerr.New(sqlerr.DataCorrupted, "file %s of the store is corrupt: it has changed since an earlier backup read it", local.Name)
	} else if local.Immutable {
		hashes[local.Name] = f.SHA256
	}
	if same, ok := w.stored[f.SHA256]; ok {
		return same, nil
	}
	w.stored[f.SHA256] = f
	return f, w.repository.put(ctx, f.key(), content)
}

// publish lets the manifest stand only if no prune can have begun before it was there.
func (w *Writer) publish(ctx context.Context, m *Manifest) error {
	if err := w.lease.check(); err != nil {
		return err
	}
	err := w.repository.writeManifest(ctx, m)
	if err == nil {
		err = w.lease.check()
	}
	if err != nil {
		w.repository.tidy(ctx, keyOf(m.ID))
	}
	return err
}
