// Package durable makes changes to local files outlast a crash of the machine. It is not
// part of weir's public API.
package durable

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/storage/disk"
)

// SyncDir makes the names in a directory durable.
func SyncDir(path string) error { return disk.SyncDir(vfs.Default, path) }

// MakeDir makes a directory and those above it, if they are missing, with durable names.
func MakeDir(path string, mode os.FileMode) error { return disk.MakeDir(vfs.Default, path, mode) }

// Replace gives a path its content whole or not at all, by way of draft, an empty file
// in the same directory. It closes that, and leaves none behind.
func Replace(path string, content []byte, draft *os.File) error {
	_, err := draft.Write(content)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return SyncDir(filepath.Dir(path))
}
