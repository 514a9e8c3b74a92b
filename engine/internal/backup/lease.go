package backup

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"regexp"
	"sync"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
)

// The kinds of lease. Backups admit each other, and a prune admits nobody.
const (
	backingUp = "backup"
	pruning   = "prune"
)

const (
	// leaseRetry is the least pause before a lease is asked for again.
	leaseRetry = 200 * time.Millisecond
	// clockGrain is how coarse a location's times may be.
	clockGrain = time.Second
	// tidyTimeout bounds a deletion that is made even though the work was canceled.
	tidyTimeout = 2 * time.Second
)

var leaseKey = regexp.MustCompile(`^` + leasesDir + `(backup|prune)-(\d{1,4}s)-[A-Z2-7]+` + unfinished + `$`)

// Waiting hears that a lease must be waited for, and returns what to call after.
type Waiting func(holder string) (over func())

// Quietly is a Waiting that tells nobody.
func Quietly(string) (over func()) { return func() {} }

// lease keeps backups and prunes apart. A claimant writes its object and then lists
// the others: of two that conflict, at least one sees the other and withdraws. That
// needs no conditional write, only listings that show what has been written.
//
// An object that has not been rewritten for its term counts for nothing. Others judge
// that by the location's clock alone, and the holder by its own, so the two need not agree.
type lease struct {
	repository *Repository
	key        string
	// ctx ends when the lease is lost or released.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	renewing sync.WaitGroup

	mu sync.Mutex
	// renewed is when the last write that succeeded began.
	renewed time.Time
}

// acquire waits for a lease, which the caller releases.
func (r *Repository) acquire(ctx context.Context, kind string, waiting Waiting) (*lease, error) {
	for waited := false; ; waited = true {
		l := &lease{repository: r, key: fmt.Sprintf("%s%s-%ds-%s", leasesDir, kind, r.lease/time.Second, rand.Text()), renewed: time.Now()}
		holder, err := l.claim(ctx, kind)
		if err == nil && holder == "" {
			l.ctx, l.cancel = context.WithCancelCause(ctx)
			l.renewing.Go(l.renew)
			return l, nil
		}
		if r.tidy(ctx, l.key); err != nil {
			return nil, err
		}
		if !waited {
			defer waiting(holder)()
		}
		select {
		case <-time.After(leaseRetry + mathrand.N(4*leaseRetry)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// claim writes the lease, and describes one that conflicts with it, if any does.
func (l *lease) claim(ctx context.Context, kind string) (holder string, err error) {
	r := l.repository
	if err := r.putText(ctx, l.key, ""); err != nil {
		return "", err
	}
	leases, err := r.list(ctx, leasesDir)
	if err != nil {
		return "", err
	}
	own, listed := leases[l.key]
	if !listed {
		return "", sqlerr.New(sqlerr.IOError, "cannot use %s: it does not list an object that has just been written", r)
	}
	for key, other := range leases {
		found := leaseKey.FindStringSubmatch(key)
		if found == nil || key == l.key {
			continue
		}
		term, _ := time.ParseDuration(found[2]) // the pattern admits only durations
		if own.written.Sub(other.written) > term+clockGrain {
			r.tidy(ctx, key)
		} else if kind == pruning || found[1] == pruning {
			holder = fmt.Sprintf("a %s (%s)", found[1], key)
		}
	}
	return holder, nil
}

func (l *lease) renew() {
	term := l.repository.lease
	for l.check() == nil {
		select {
		case <-time.After(term / 5):
		case <-l.ctx.Done():
			return
		}
		began := time.Now()
		ctx, cancel := context.WithTimeout(l.ctx, term/2)
		if l.repository.putText(ctx, l.key, "") == nil && l.check() == nil {
			l.mu.Lock()
			l.renewed = began
			l.mu.Unlock()
		}
		cancel()
	}
}

// check returns nil only if the lease has been held without a break until now.
func (l *lease) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended.
	if max(time.Since(l.renewed), time.Since(l.renewed.Round(0))) >= l.repository.lease {
		l.cancel(sqlerr.New(sqlerr.IOError, "lost the lease on %s: it could not be renewed for %v", l.repository, l.repository.lease))
	}
	return context.Cause(l.ctx)
}

func (l *lease) release() {
	l.cancel(nil)
	l.renewing.Wait()
	l.repository.tidy(l.ctx, l.key)
}

// tidy deletes an object if it can, even after ctx has ended.
func (r *Repository) tidy(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	_ = r.Remove(ctx, key) // a lease lapses by itself, and verifying finds a manifest out
}
