package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/storage/disk"
)

// Restoration turns the files of a Checkpoint into a data directory.
//
// They are gathered in restoringDir, inside the directory, since that may be a mount
// point and cannot be renamed. It is made first and removed last, and Open refuses
// a directory that has it. So whenever the process dies, nothing usable is left.
type Restoration struct {
	dir  string
	lock io.Closer
	// created is set if dir did not exist.
	created bool
}

// CheckVacant returns an error unless a directory is missing, is empty, or holds
// only what an unfinished Restoration left.
func CheckVacant(dir string) error {
	names, err := vfs.Default.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot restore into %s: %w", dir, err)
	}
	harmless := []string{lockFile, "lost+found"}
	if slices.Contains(names, restoringDir) {
		harmless = append(harmless, restoringDir, durableDir, formatFile)
	}
	slices.Sort(names)
	for _, name := range names {
		if !slices.Contains(harmless, name) {
			return fmt.Errorf("cannot restore into %s: it is not empty (it holds %q)", dir, name)
		}
	}
	return nil
}

// BeginRestoration locks a vacant directory. The caller ends with Finish or Abort.
func BeginRestoration(dir string) (*Restoration, error) {
	if err := CheckVacant(dir); err != nil {
		return nil, err
	}
	_, err := os.Stat(dir)
	r := &Restoration{dir: dir, created: errors.Is(err, fs.ErrNotExist)}
	if r.lock, err = lockDir(vfs.Default, dir); err != nil {
		return nil, err
	}
	if err := CheckVacant(dir); err != nil { // a server may have come and gone
		return nil, errors.Join(err, r.lock.Close())
	}
	if err := r.stage(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot restore into %s: %w", dir, err), r.Abort())
	}
	return r, nil
}

func (r *Restoration) stage() error {
	if err := r.clear(); err != nil {
		return err
	}
	if err := os.Mkdir(r.Staged(), dirMode); err != nil {
		return err
	}
	if err := initialize(vfs.Default, r.Staged()); err != nil {
		return err
	}
	return os.Mkdir(filepath.Join(r.Staged(), durableDir), dirMode)
}

// clear removes all that a Restoration makes, and the mark of one last.
func (r *Restoration) clear() error {
	for _, name := range []string{formatFile, durableDir, restoringDir} {
		if err := os.RemoveAll(filepath.Join(r.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// Staged returns a data directory that can be opened once every file is written.
func (r *Restoration) Staged() string { return filepath.Join(r.dir, restoringDir) }

// FileWriter adds a file of a checkpoint to a directory. It is safe for concurrent use.
type FileWriter func(name string, write func(io.Writer) error) error

// Files returns where the files of the checkpoint go.
func (r *Restoration) Files() FileWriter {
	return filesInto(vfs.Default, filepath.Join(r.Staged(), durableDir))
}

func filesInto(files vfs.FS, dir string) FileWriter {
	return func(name string, write func(io.Writer) error) error {
		file, err := files.Create(files.PathJoin(dir, name))
		if err != nil {
			return err
		}
		// The disk then works while the next bytes are fetched and checked.
		file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 1 << 20})
		if err = write(file); err == nil {
			err = file.Sync()
		}
		return errors.Join(err, file.Close())
	}
}

// Finish makes the directory usable, or aborts. No store may be open in it.
func (r *Restoration) Finish() error {
	if err := r.promote(); err != nil {
		return errors.Join(fmt.Errorf("cannot restore into %s: %w", r.dir, err), r.Abort())
	}
	return r.lock.Close()
}

func (r *Restoration) promote() error {
	if err := disk.SyncDir(vfs.Default, filepath.Join(r.Staged(), durableDir)); err != nil {
		return err
	}
	for _, name := range []string{durableDir, formatFile} {
		if err := os.Rename(filepath.Join(r.Staged(), name), filepath.Join(r.dir, name)); err != nil {
			return err
		}
	}
	if err := disk.SyncDir(vfs.Default, r.dir); err != nil {
		return err
	}
	if err := os.RemoveAll(r.Staged()); err != nil {
		return err
	}
	return errors.Join(disk.SyncDir(vfs.Default, r.dir), disk.SyncDir(vfs.Default, filepath.Dir(filepath.Clean(r.dir))))
}

// Abort leaves the directory as empty, or as missing, as it was.
func (r *Restoration) Abort() error {
	err := errors.Join(r.clear(), os.Remove(filepath.Join(r.dir, lockFile)), r.lock.Close())
	if err == nil && r.created {
		err = os.Remove(r.dir)
	}
	return err
}
