package disk

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/cockroachdb/pebble/vfs"
)

// SyncDir makes the names in a directory durable.
func SyncDir(files vfs.FS, dir string) error {
	d, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// MakeDir is MkdirAll that syncs the name of each directory that it makes. A power cut could
// otherwise take one away, with all the synced files below it.
func MakeDir(files vfs.FS, dir string, mode fs.FileMode) error {
	dir = filepath.Clean(dir)
	parent := files.PathDir(dir)
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return files.MkdirAll(dir, mode)
	}
	if err := MakeDir(files, parent, mode); err != nil {
		return err
	}
	if err := files.MkdirAll(dir, mode); err != nil {
		return err
	}
	return SyncDir(files, parent)
}
