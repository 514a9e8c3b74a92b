package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/weirdb/weir/operators/durable"
)

const dirMode = 0o750

func makeDirectories(root string) error {
	for _, dir := range []string{manifestsDir, filesDir, leasesDir} {
		if err := durable.MakeDir(filepath.Join(root, dir), dirMode); err != nil {
			return err
		}
	}
	return errors.Join(durable.SyncDir(root), durable.SyncDir(filepath.Dir(root)))
}

func (r *Repository) openDirectory() (err error) {
	r.bucket, err = fileblob.OpenBucket(r.dir, &fileblob.Options{NoTempDir: true, DirFileMode: dirMode, Metadata: fileblob.MetadataDontWrite})
	r.upload, r.remove = r.uploadFile, func(ctx context.Context, key string) error { return r.bucket.Delete(ctx, key) }
	return err
}

func (r *Repository) uploadFile(ctx context.Context, key string, content *io.SectionReader) error {
	// fileblob would make the directory too, and not sync its name.
	if err := durable.MakeDir(filepath.Dir(filepath.Join(r.dir, key)), dirMode); err != nil {
		return err
	}
	ctx, discard := context.WithCancel(ctx)
	defer discard()
	var file *os.File
	w, err := r.bucket.NewWriter(ctx, key, &blob.WriterOptions{
		DisableContentTypeDetection: true,
		BeforeWrite:                 func(as func(any) bool) error { as(&file); return nil },
	})
	if err != nil {
		return err
	}
	if _, err = pour(ctx, w, content, make([]byte, min(content.Size()+1, bufferSize))); err == nil {
		err = file.Sync()
	}
	if err != nil {
		discard()
		_ = w.Close() // it repeats the cancellation
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(file.Name()))
}

// checkReadable finds a directory that cannot be read, which fileblob would list as
// empty. A prune would then take every file for garbage.
func checkReadable(root, dir string) error {
	if _, err := os.ReadDir(filepath.Join(root, dir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
