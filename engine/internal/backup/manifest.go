package backup

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

const (
	// formatVersion covers the layout of a repository and of a manifest.
	formatVersion = 1
	// maxManifestBytes has room for some 200,000 files, or 10 TB.
	maxManifestBytes = 64 << 20

	// An ID is a time in this layout, a hyphen, and a lineage.
	idTime    = "20060102T150405.000Z"
	idPattern = `\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{12}`
)

var (
	manifestKey = regexp.MustCompile(`^` + manifestsDir + `(` + idPattern + `)\.json` + unfinished + `$`)
	fileKey     = regexp.MustCompile(`^` + filesDir + `[0-9a-f]{64}-` + idPattern + unfinished + `$`)
	fileName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
)

// NewLineage names the history of a database that is new, or newly restored.
func NewLineage() string {
	var random [6]byte
	rand.Read(random[:])
	return hex.EncodeToString(random[:])
}

// Lineage returns that of a backup, from its ID.
func Lineage(id string) string { return id[strings.IndexByte(id, '-')+1:] }

// nextID sorts after last, if there is one, even if the clock has gone back.
func nextID(lineage string, now time.Time, last string) string {
	stamp, _, _ := strings.Cut(last, "-")
	if before, err := time.Parse(idTime, stamp); err == nil && now.Before(before.Add(time.Millisecond)) {
		now = before.Add(time.Millisecond)
	}
	return now.UTC().Format(idTime) + "-" + lineage
}

// envelope is a manifest as it is stored. Every later version keeps the first field.
type envelope struct {
	Version  int             `json:"weir_backup"`
	SHA256   string          `json:"sha256"`
	Manifest json.RawMessage `json:"manifest"`
}

// Manifest describes one committed epoch.
type Manifest struct {
	ID    string    `json:"id"`
	Epoch uint64    `json:"epoch"`
	Taken time.Time `json:"taken"`
	// Format and Vnodes are those of the data directory.
	Format int    `json:"weir_format"`
	Vnodes int    `json:"vnodes"`
	Parts  []Part `json:"parts"`
}

// Part is the store of one node.
type Part struct {
	// Vnodes has a bit for each vnode whose rows are taken from this part.
	Vnodes storage.Vnodes `json:"vnodes,string"`
	Files  []File         `json:"files"`
}

// File is a file of a store.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// CopiedBy is the ID of the backup that wrote the object.
	CopiedBy string `json:"copied_by"`
}

func (f File) key() string { return filesDir + f.SHA256 + "-" + f.CopiedBy }

// Files returns those of all parts.
func (m *Manifest) Files() (files []File) {
	for _, p := range m.Parts {
		files = append(files, p.Files...)
	}
	return files
}

// Size returns the bytes of all files, and of those that the backup did not share.
func (m *Manifest) Size() (total, copied int64) {
	for _, f := range m.Files() {
		if total += f.Size; f.CopiedBy == m.ID {
			copied += f.Size
		}
	}
	return total, copied
}

// SizeOf returns the bytes of the parts that have any of some vnodes.
func (m *Manifest) SizeOf(vnodes storage.Vnodes) (size int64) {
	for _, p := range m.Parts {
		for i := 0; i < len(p.Files) && p.Vnodes&vnodes != 0; i++ {
			size += p.Files[i].Size
		}
	}
	return size
}

func keyOf(id string) string { return manifestsDir + id + ".json" }

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (r *Repository) writeManifest(ctx context.Context, m *Manifest) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	stored, err := json.Marshal(envelope{Version: formatVersion, SHA256: checksum(body), Manifest: body})
	if err != nil {
		return err
	}
	if len(stored) >= maxManifestBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the manifest of %d files would exceed %d MiB", len(m.Files()), maxManifestBytes>>20)
	}
	return r.putText(ctx, keyOf(m.ID), string(stored)+"\n")
}

// IDs lists the backups, the oldest first.
func (r *Repository) IDs(ctx context.Context) (ids []string, err error) {
	objects, err := r.list(ctx, manifestsDir)
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if found := manifestKey.FindStringSubmatch(key); found != nil && found[2] == "" {
			ids = append(ids, found[1])
		}
	}
	return ids, err
}

// Choose checks that a backup exists, and returns the newest if id is empty.
func (r *Repository) Choose(ctx context.Context, id string) (chosen string, all []string, err error) {
	switch all, err = r.IDs(ctx); {
	case err != nil:
		return "", nil, err
	case len(all) == 0:
		return "", nil, sqlerr.New(sqlerr.UndefinedObject, "%s holds no backup", r)
	case id == "":
		return all[len(all)-1], all, nil
	case !slices.Contains(all, id):
		return "", nil, sqlerr.New(sqlerr.UndefinedObject, "%s holds no backup %.80q: its newest is %s", r, id, all[len(all)-1])
	}
	return id, all, nil
}

func (r *Repository) damaged(id, format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "backup %s in %s is damaged: %s", id, r, fmt.Sprintf(format, args...))
}

// Manifest reads and checks that of a backup.
func (r *Repository) Manifest(ctx context.Context, id string) (*Manifest, error) {
	key := keyOf(id)
	reader, err := r.download(ctx, key)
	var stored []byte
	if err == nil {
		defer reader.Close()
		stored, err = io.ReadAll(io.LimitReader(reader, maxManifestBytes))
	}
	if err != nil {
		return nil, r.failed(ctx, "read "+key+" from", err)
	}
	return r.decode(id, stored)
}

func (r *Repository) decode(id string, stored []byte) (*Manifest, error) {
	key := keyOf(id)
	newer := func(what string, found, known int) error {
		return sqlerr.New(sqlerr.FeatureNotSupported, "backup %s has %s format version %d, and this weir reads up to version %d: use a newer weir", id, what, found, known)
	}
	var e envelope
	m := &Manifest{}
	switch err := json.Unmarshal(stored, &e); {
	case e.Version > formatVersion:
		return nil, newer("backup", e.Version, formatVersion)
	case err != nil || e.Version < 1:
		return nil, r.damaged(id, "%s is truncated, or is not a manifest", key)
	case checksum(e.Manifest) != e.SHA256 || json.Unmarshal(e.Manifest, m) != nil:
		return nil, r.damaged(id, "%s has been altered: its checksum is wrong", key)
	case m.Format > storage.FormatVersion:
		return nil, newer("data", m.Format, storage.FormatVersion)
	}
	if fault := m.fault(id); fault != "" {
		return nil, r.damaged(id, "%s %s", key, fault)
	}
	return m, nil
}

// fault says what is wrong with a manifest whose checksum is right, if anything is.
func (m *Manifest) fault(id string) string {
	if m.ID != id {
		return fmt.Sprintf("is the manifest of backup %.80q", m.ID)
	}
	var covered storage.Vnodes
	for _, p := range m.Parts {
		if covered&p.Vnodes != 0 {
			return "has a vnode in two parts"
		}
		covered |= p.Vnodes
		names := map[string]bool{}
		for _, f := range p.Files {
			if !fileName.MatchString(f.Name) || !fileKey.MatchString(f.key()) || f.Size < 0 || names[f.Name] {
				return fmt.Sprintf("has an invalid entry for file %.80q", f.Name)
			}
			names[f.Name] = true
		}
		if len(names) == 0 {
			return "has a part without files"
		}
	}
	if m.Vnodes != storage.VnodeCount || covered != storage.AllVnodes {
		return fmt.Sprintf("does not cover %d vnodes", storage.VnodeCount)
	}
	return ""
}
