package disk

import (
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/vfs"
)

// remover deletes files on a goroutine of its own, since a deletion can take
// seconds and the commit that asks for it should not.
type remover struct {
	wake    chan struct{}
	running sync.WaitGroup

	mu    sync.Mutex
	paths []string
}

func (r *remover) start(files vfs.FS, logger *slog.Logger) {
	r.wake = make(chan struct{}, 1)
	r.running.Go(func() {
		for range r.wake {
			r.mu.Lock()
			paths := r.paths
			r.paths = nil
			r.mu.Unlock()
			for _, path := range paths {
				if err := files.RemoveAll(path); err != nil {
					logger.Warn("a scratch file stays on disk until the next start", "error", err)
				}
			}
		}
	})
}

func (r *remover) add(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paths = append(r.paths, path)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *remover) stop() {
	close(r.wake)
	r.running.Wait()
}

// Discard removes a scratch file or directory, soon.
func (d *Disk) Discard(path string) { d.remover.add(path) }
