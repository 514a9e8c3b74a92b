package filesink

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/weirdb/weir/operators/durable"
)

const (
	// The files are for others to read, as far as the umask allows.
	folderMode, fileMode = 0o777, 0o666
	// Another writer has the lock only to replace one small file.
	lockPause    = 10 * time.Millisecond
	lockPatience = 5 * time.Second
)

// directory is a place in the file system. The version of an object is its content.
type directory struct{ root string }

func (d *directory) String() string         { return d.root }
func (d *directory) path(key string) string { return filepath.Join(d.root, key) }
func (d *directory) close()                 {}

// prepare is alone in making the root, so a sink does not fill the disk beneath a missing mount.
func (d *directory) prepare(ctx context.Context, _ string) error {
	if err := durable.MakeDir(d.path(private), folderMode); err != nil {
		return err
	}
	probe, err := os.CreateTemp(d.path(private), "")
	if err != nil {
		return err
	}
	return errors.Join(lock(ctx, probe), probe.Close(), os.Remove(probe.Name()), durable.SyncDir(d.root), durable.SyncDir(filepath.Dir(d.root)))
}

func (d *directory) read(_ context.Context, key string) ([]byte, string, error) {
	f, err := os.Open(d.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(d.root)
		return nil, "", err
	} else if err != nil {
		return nil, "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxEntryBytes))
	return content, string(content), err
}

func (d *directory) replace(ctx context.Context, key, version string, content []byte) (string, error) {
	path := d.path(key)
	if version == "" {
		for _, folder := range []string{d.path(private), filepath.Dir(path)} {
			if err := os.Mkdir(folder, folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
				return "", err
			} else if err := durable.SyncDir(filepath.Dir(folder)); err != nil {
				return "", err
			}
		}
	}
	guard, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, fileMode)
	if err != nil {
		return "", err
	}
	defer guard.Close()
	if err := lock(ctx, guard); err != nil {
		return "", err
	}
	if _, found, err := d.read(ctx, key); err != nil {
		return "", err
	} else if found != version {
		return "", errSuperseded
	}
	next, err := os.OpenFile(path+".next", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, fileMode)
	if err != nil {
		return "", err
	}
	return string(content), durable.Replace(path, content, next)
}

// lock locks a file until it is closed.
func lock(ctx context.Context, f *os.File) error {
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience, errors.New("another writer keeps "+f.Name()+" locked"))
	defer cancel()
	for {
		if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		select {
		case <-time.After(lockPause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (d *directory) create(key string) (*os.File, error) {
	return os.OpenFile(d.path(key), os.O_CREATE|os.O_EXCL|os.O_WRONLY, fileMode)
}

// stage checks that the file still has its name, or the commit would be of nothing.
func (d *directory) stage(_ context.Context, _ string, f *os.File) error {
	_, err := os.Stat(f.Name())
	return errors.Join(err, f.Sync(), durable.SyncDir(filepath.Dir(f.Name())))
}

func (d *directory) move(_ context.Context, from, to string) error {
	if err := os.Rename(d.path(from), d.path(to)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return durable.SyncDir(d.root)
}

func (d *directory) remove(_ context.Context, key string) error {
	if err := os.Remove(d.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d *directory) list(_ context.Context, folder string) (names []string, _ error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names, err
}
