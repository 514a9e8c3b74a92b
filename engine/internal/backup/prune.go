package backup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/operators/durable"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Retention says which backups a prune keeps. Each lineage is counted by itself, so
// the backups of a restored copy never push out the original's.
type Retention struct {
	// Keep is how many of the newest stay. It can be 0 only for a named lineage.
	Keep int
	// Lineage, if set, is the only one that loses any.
	Lineage string
	// From, if set, is the ID of a backup that stays, with all that are newer.
	From string
}

// Pruned is what a prune has deleted.
type Pruned struct {
	Backups []string
	Files   int
	Bytes   int64
}

// Prune waits until no backup is under way. It deletes the manifests that are not to be
// kept, and then the files that no other names, so it can be killed at any point.
// It deletes nothing if a backup that is to stay is seen to be damaged.
func (r *Repository) Prune(ctx context.Context, keep Retention, waiting Waiting) (Pruned, error) {
	if keep.Keep < 0 || keep.Keep == 0 && keep.Lineage == "" {
		return Pruned{}, sqlerr.New(sqlerr.InvalidParameterValue, "a prune must keep at least 1 backup, unless it names a lineage")
	}
	if _, _, err := r.Choose(ctx, ""); err != nil { // a mistyped location gets no lease
		return Pruned{}, err
	}
	var pruned Pruned
	garbage, err := r.condemn(ctx, keep, waiting, &pruned)
	if err != nil {
		return pruned, err
	}
	for _, key := range slices.Sorted(maps.Keys(garbage)) {
		if err := r.Remove(ctx, key); err != nil {
			return pruned, err
		}
		pruned.Files, pruned.Bytes = pruned.Files+1, pruned.Bytes+garbage[key].size
	}
	return pruned, nil
}

// condemn deletes manifests under a lease, and returns the objects that nobody can
// come to need again.
func (r *Repository) condemn(ctx context.Context, keep Retention, waiting Waiting, pruned *Pruned) (map[string]object, error) {
	l, err := r.acquire(ctx, pruning, waiting)
	if err != nil {
		return nil, err
	}
	defer l.release()
	_, ids, err := r.Choose(l.ctx, "")
	if err != nil {
		return nil, err
	}
	if keep.Lineage != "" && !slices.ContainsFunc(ids, func(id string) bool { return Lineage(id) == keep.Lineage }) {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "%s holds no backup of lineage %.40q", r, keep.Lineage)
	}
	kept, dropped := keep.divide(ids)
	garbage, err := r.unneeded(l.ctx, kept)
	if err != nil {
		return nil, fmt.Errorf("nothing was pruned: %w", err)
	}
	for _, id := range dropped {
		if err := r.Remove(l.ctx, keyOf(id)); err != nil {
			return nil, err
		}
		pruned.Backups = append(pruned.Backups, id)
	}
	if r.s3 == nil && len(dropped) > 0 { // or a power cut could bring a manifest back without its files
		if err := durable.SyncDir(r.dir + "/" + manifestsDir); err != nil {
			return nil, r.failed(ctx, "sync", err)
		}
	}
	return garbage, l.check()
}

// divide keeps the order of ids, which is the oldest first.
func (k Retention) divide(ids []string) (kept, dropped []string) {
	left := map[string]int{}
	for _, id := range ids {
		left[Lineage(id)]++
	}
	for _, id := range ids {
		lineage := Lineage(id)
		if left[lineage] > k.Keep && (k.Lineage == "" || k.Lineage == lineage) && (k.From == "" || id < k.From) {
			dropped = append(dropped, id)
		} else {
			kept = append(kept, id)
		}
		left[lineage]--
	}
	return kept, dropped
}

// unneeded returns the files that none of some backups names, and the manifests that
// were never finished. Objects that weir did not write are not among them.
func (r *Repository) unneeded(ctx context.Context, kept []string) (map[string]object, error) {
	files, err := r.list(ctx, filesDir)
	if err != nil {
		return nil, err
	}
	garbage := maps.Clone(files)
	maps.DeleteFunc(garbage, func(key string, _ object) bool { return !fileKey.MatchString(key) })
	for _, id := range kept {
		m, err := r.Manifest(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, f := range m.Files() {
			o, exists := files[f.key()]
			if err := r.checkStored(m, f, o.size, exists); err != nil {
				return nil, err
			}
			delete(garbage, f.key())
		}
	}
	manifests, err := r.list(ctx, manifestsDir)
	for key, o := range manifests {
		if found := manifestKey.FindStringSubmatch(key); found != nil && found[2] != "" {
			garbage[key] = o
		}
	}
	return garbage, err
}
