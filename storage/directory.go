package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/storage/disk"
)

// FormatVersion covers all that is stored: the layout of the directory, keys,
// rows, the hash, the comparer, operators' state and the catalog.
const FormatVersion = 1

// The entries of a data directory.
const (
	lockFile   = "LOCK"
	formatFile = "FORMAT"
	durableDir = "store"
	scratchDir = "scratch"
	// restoringDir is there only while a Restoration is unfinished.
	restoringDir = "restoring"

	dirMode = 0o750
)

// format is the content of formatFile. It lies outside Pebble so that it can be
// read whatever a later version keeps there.
type format struct {
	Version int `json:"weir_format"`
	Vnodes  int `json:"vnodes"`
}

// lockDir locks a data directory, which it creates if need be.
func lockDir(files vfs.FS, dir string) (io.Closer, error) {
	if err := disk.MakeDir(files, dir, dirMode); err != nil {
		return nil, fmt.Errorf("cannot create data directory %s: %w", dir, err)
	}
	lock, err := files.Lock(files.PathJoin(dir, lockFile))
	if path := (*fs.PathError)(nil); errors.As(err, &path) {
		return nil, fmt.Errorf("cannot use data directory %s: %w", dir, err)
	} else if err != nil {
		return nil, fmt.Errorf("data directory %s is locked: another weir is using it (%w)", dir, err)
	}
	return lock, nil
}

// claim locks a data directory, checks its format and wipes its scratch space.
func claim(files vfs.FS, dir string) (io.Closer, error) {
	lock, err := lockDir(files, dir)
	if err != nil {
		return nil, err
	}
	err = checkFormat(files, dir)
	if err == nil {
		err = files.RemoveAll(files.PathJoin(dir, scratchDir))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func checkFormat(files vfs.FS, dir string) error {
	if _, err := files.Stat(files.PathJoin(dir, restoringDir)); err == nil {
		return fmt.Errorf("a restore into %s did not finish: run it again", dir)
	}
	path := files.PathJoin(dir, formatFile)
	file, err := files.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return initialize(files, dir)
	} else if err != nil {
		return err
	}
	defer file.Close()
	var found format
	switch err := json.NewDecoder(file).Decode(&found); {
	case err != nil || found.Version < 1:
		return fmt.Errorf("%s is damaged, or %s is not a data directory of weir's", path, dir)
	case found.Version > FormatVersion:
		return fmt.Errorf("data directory %s has format version %d, and this weir reads up to version %d: use a newer weir",
			dir, found.Version, FormatVersion)
	case found.Vnodes != VnodeCount:
		return fmt.Errorf("data directory %s has %d vnodes, and this weir needs %d", dir, found.Vnodes, VnodeCount)
	}
	return nil
}

func initialize(files vfs.FS, dir string) error {
	for _, name := range []string{durableDir, scratchDir} {
		if _, err := files.Stat(files.PathJoin(dir, name)); err == nil {
			return fmt.Errorf("%s holds %q but no %s file, so it is not a data directory of weir's: choose an empty one", dir, name, formatFile)
		}
	}
	path := files.PathJoin(dir, formatFile)
	file, err := files.Create(path + ".new")
	if err != nil {
		return err
	}
	err = json.NewEncoder(file).Encode(format{Version: FormatVersion, Vnodes: VnodeCount})
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := files.Rename(path+".new", path); err != nil {
		return err
	}
	return errors.Join(disk.SyncDir(files, dir), disk.SyncDir(files, files.PathDir(filepath.Clean(dir))))
}
