package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/archive"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/operators/durable"
	"github.com/weirdb/weir/storage"
)

// etcd, the store and each data directory all carry the cluster's id, and a node starts only
// if the three agree. To mix those of two clusters would lose the data of both.

// markFile is in the data directory of a node.
const markFile = "CLUSTER"

type mark struct {
	Cluster string `json:"cluster"`
	// Disk tells this directory from any other.
	Disk string `json:"disk"`
}

func readMark(dir string) (m mark, found bool, err error) {
	content, err := os.ReadFile(filepath.Join(dir, markFile))
	if errors.Is(err, fs.ErrNotExist) {
		return m, false, nil
	} else if err == nil && json.Unmarshal(content, &m) != nil {
		err = fmt.Errorf("%s is damaged: empty the directory, and the node fetches what it needs", filepath.Join(dir, markFile))
	}
	return m, true, err
}

// CheckAlone refuses the directory of a node, which has only a part of its database.
func CheckAlone(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, markFile)); err == nil {
		return fmt.Errorf("%s belongs to a node of a cluster: start it with the cluster's flags, or restore a backup of the cluster into another directory", dir)
	}
	return nil
}

// claimDirectory marks a directory that is open, unless it is another's.
func claimDirectory(dir string, store *storage.Store, id string) (disk string, err error) {
	m, found, err := readMark(dir)
	if err == nil && found && m.Cluster != id {
		err = fmt.Errorf("%s belongs to cluster %s, and this is cluster %s: give the node an empty directory", dir, m.Cluster, id)
	}
	if err != nil || found {
		return m.Disk, err
	}
	snapshot := store.Snapshot()
	defer snapshot.Release()
	if record, err := metadata.LoadRecord(snapshot); err != nil {
		return "", err
	} else if record.Epoch > 0 {
		return "", fmt.Errorf("%s holds a database that is in no cluster: back it up and restore that into a cluster, whose nodes start with empty directories", dir)
	}
	m = mark{Cluster: id, Disk: rand.Text()}
	content, _ := json.Marshal(m) // it has only text
	file, err := os.CreateTemp(dir, markFile+".")
	if err != nil {
		return "", err
	}
	return m.Disk, durable.Replace(filepath.Join(dir, markFile), append(content, '\n'), file)
}

func newIdentity(store *archive.Archive) ledger.Identity {
	return ledger.Identity{ID: backup.NewLineage(), Token: rand.Text(), Key: rand.Text() + rand.Text(), Store: store.String(), Format: storage.FormatVersion}
}

// identify returns the identity of the cluster, which it founds if there is none and the store is unused.
func identify(ctx context.Context, l *ledger.Ledger, store *archive.Archive) (ledger.Identity, error) {
	// The store is marked after etcd has the identity, so it is read before.
	owner, err := store.Owner(ctx)
	if err != nil {
		return ledger.Identity{}, err
	}
	id, found, err := l.Identity(ctx)
	if err == nil && !found && owner == "" {
		id, err = l.Found(ctx, newIdentity(store), ledger.Base{}, 0)
	} else if err == nil && !found {
		err = fmt.Errorf("%s belongs to cluster %s, which etcd does not know as %q. If etcd has lost it, restore %s/bases into a new store", store, owner, l.Cluster, store)
	}
	if err == nil && id.Marked && owner == "" { // another node may just have done that
		owner, err = store.Owner(ctx)
	}
	switch {
	case err != nil:
		return id, err
	case id.Format > storage.FormatVersion:
		return id, fmt.Errorf("cluster %q has format version %d, and this weir reads up to version %d: use a newer weir", l.Cluster, id.Format, storage.FormatVersion)
	case owner != id.ID && (owner != "" || id.Marked || id.Store != store.String()):
		return id, fmt.Errorf("%s is not the store of cluster %q, which was founded on %s", store, l.Cluster, id.Store)
	case id.Marked:
		return id, nil
	}
	if err := store.Claim(ctx, id.ID); err != nil {
		return id, err
	}
	return id, l.Mark(ctx, id)
}

// Site is an open etcd and store.
type Site struct {
	ledger  *ledger.Ledger
	archive *archive.Archive
}

// OpenSite does no I/O but to make a missing directory. The caller closes the result.
func OpenSite(ctx context.Context, c Config) (s Site, err error) {
	if s.ledger, err = ledger.Open(ledger.Options{Endpoints: c.Etcd, Cluster: c.Name, TLS: c.TLS, Lease: c.Lease}); err != nil {
		return s, err
	}
	if s.archive, err = archive.Open(ctx, c.Store); err != nil {
		s.ledger.Close()
	}
	return s, err
}

// Close drops the connections.
func (s Site) Close() {
	s.ledger.Close()
	s.archive.Close()
}

// CheckVacant returns an error if etcd or the store has a cluster.
func (s Site) CheckVacant(ctx context.Context) error {
	if _, found, err := s.ledger.Identity(ctx); err != nil {
		return err
	} else if found {
		return s.errTaken()
	}
	owner, err := s.archive.Owner(ctx)
	if owner != "" {
		return fmt.Errorf("cannot restore into %s: it belongs to cluster %s", s.archive, owner)
	}
	return err
}

func (s Site) errTaken() error {
	return fmt.Errorf("cannot restore into cluster %q: etcd has one of that name", s.ledger.Cluster)
}

// Found makes a new cluster of the database in a store, whose last record is given. It becomes
// the first base. Nothing counts until etcd names that, so a failure leaves the site vacant.
func (s Site) Found(ctx context.Context, from *storage.Store, last metadata.Record) error {
	shard := from.NewShard("stamps", storage.AllVnodes)
	defer shard.Close()
	if err := archive.Stamp(shard, storage.AllVnodes, last.Epoch); err != nil {
		return err
	} else if err := shard.Commit(nil); err != nil {
		return err
	}
	checkpoint, err := from.Checkpoint(ctx)
	if err != nil {
		return err
	}
	defer checkpoint.Release()
	w, err := s.archive.Bases.Begin(ctx, last.Lineage, backup.Quietly)
	if err != nil {
		return err
	}
	defer w.Close()
	part, err := w.Copy(w.Context(), backup.Source{
		Checkpoint: checkpoint, Vnodes: storage.AllVnodes, Hashes: backup.Hashes{}, Step: backup.Unhindered, Progress: func(int64, int64) {},
	})
	if err == nil {
		_, err = w.Finish(uint64(last.Epoch), time.Now(), part)
	}
	if err != nil {
		return err
	}
	own := newIdentity(s.archive)
	if id, err := s.ledger.Found(ctx, own, ledger.Base{ID: w.ID, Epoch: last.Epoch, Trimmed: last.Epoch}, last.Now); err != nil {
		return err
	} else if id != own {
		return s.errTaken()
	}
	_, err = identify(ctx, s.ledger, s.archive)
	return err
}
