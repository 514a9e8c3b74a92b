package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// fetchers is how many files are read at once.
const fetchers = 4

// Progress hears, from one goroutine at a time, how many bytes have been read.
type Progress func(done, total int64)

// Fetch writes the files of one part of a backup, and checks each as it goes.
func (r *Repository) Fetch(ctx context.Context, m *Manifest, p Part, into storage.FileWriter, progress Progress) error {
	return each(ctx, p.Files, progress, func(ctx context.Context, f File) error {
		return into(f.Name, func(to io.Writer) error { return r.fetch(ctx, m, f, to) })
	})
}

// Import replaces some vnodes of a store with those of a backup.
func (r *Repository) Import(ctx context.Context, m *Manifest, into *storage.Store, vnodes storage.Vnodes, progress Progress) error {
	var before int64
	for _, p := range m.Parts {
		if p.Vnodes&vnodes == 0 {
			continue
		}
		err := into.Import(p.Vnodes&vnodes, func(files storage.FileWriter) error {
			return r.Fetch(ctx, m, p, files, func(done, _ int64) { progress(before+done, m.SizeOf(vnodes)) })
		})
		if before += m.SizeOf(p.Vnodes); err != nil {
			return err
		}
	}
	return nil
}

// Verifier reads backups through, and each file that they share once.
type Verifier struct {
	repository *Repository
	mu         sync.Mutex
	sound      map[File]bool
}

// NewVerifier returns a Verifier that has read nothing yet.
func (r *Repository) NewVerifier() *Verifier {
	return &Verifier{repository: r, sound: map[File]bool{}}
}

// Verify names every file of a backup that is missing, truncated or altered.
func (v *Verifier) Verify(ctx context.Context, m *Manifest, progress Progress) error {
	var unread []File
	for _, f := range m.Files() {
		if !v.sound[f] {
			unread = append(unread, f)
		}
	}
	var damage error
	err := each(ctx, unread, progress, func(ctx context.Context, f File) error {
		err := v.repository.fetch(ctx, m, f, io.Discard)
		if err != nil && sqlerr.From(err).Code != sqlerr.DataCorrupted {
			return err
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		v.sound[f], damage = err == nil, errors.Join(damage, err)
		return nil
	})
	return errors.Join(damage, err)
}

// each visits some files, a few at a time, until one fails.
func each(ctx context.Context, files []File, progress Progress, visit func(context.Context, File) error) error {
	var mu sync.Mutex
	var done, total int64
	for _, f := range files {
		total += f.Size
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	for _, f := range files {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := visit(ctx, f); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done += f.Size
			progress(done, total)
			return nil
		})
	}
	return group.Wait()
}

// fetch copies a file out of the repository. What it wrote counts only if it returns nil.
func (r *Repository) fetch(ctx context.Context, m *Manifest, f File, to io.Writer) error {
	reader, err := r.download(ctx, f.key())
	if r.isMissing(err) {
		return r.checkStored(m, f, 0, false)
	} else if err != nil {
		return r.failed(ctx, "read "+f.key()+" from", err)
	}
	defer reader.Close()
	if err := r.checkStored(m, f, reader.size, true); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := pour(ctx, io.MultiWriter(hash, to), io.LimitReader(reader, f.Size), make([]byte, bufferSize)); err != nil {
		return r.failed(ctx, "copy "+f.key()+" from", err)
	}
	if hex.EncodeToString(hash.Sum(nil)) != f.SHA256 {
		return r.damaged(m.ID, "%s has been altered: its checksum is wrong", f.describe())
	}
	return nil
}

func (f File) describe() string { return fmt.Sprintf("%s (%s)", f.key(), f.Name) }

// checkStored finds the damage that shows without reading a file.
func (r *Repository) checkStored(m *Manifest, f File, size int64, exists bool) error {
	switch {
	case !exists:
		return r.damaged(m.ID, "%s is missing", f.describe())
	case size < f.Size:
		return r.damaged(m.ID, "%s is truncated: it has %d of %d bytes", f.describe(), size, f.Size)
	case size > f.Size:
		return r.damaged(m.ID, "%s has been altered: it has %d bytes instead of %d", f.describe(), size, f.Size)
	}
	return nil
}
