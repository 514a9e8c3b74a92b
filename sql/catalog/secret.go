package catalog

import (
	"maps"

	"github.com/weirdb/weir/sql/plan"
)

// Secret is the Kind of a relation that is only a name for a Sealed value.
const Secret Kind = "secret"

// Credential is the true value of an option that the catalog has as option.Redacted.
type Credential struct {
	// Sealed is encrypted under a key that is not in the store.
	Sealed []byte
	// Secret, if not 0, is the relation whose value it follows.
	Secret plan.RelationID `json:",omitempty"`
}

// Options returns the WITH clause of a connector or a sink, and the list after ENCODE.
func (r *Relation) Options() (with, encoding map[string]string) {
	switch {
	case r.Connector != nil:
		return r.Connector.Options, r.Connector.FormatOptions
	case r.Delivery != nil:
		return r.Delivery.Options, r.Delivery.FormatOptions
	}
	return nil, nil
}

// Revealed returns r with the values that open knows among its options. The result is
// for making connections, and must never enter a catalog.
func (r *Relation) Revealed(open func(sealed []byte) (string, bool)) *Relation {
	if len(r.Credentials) == 0 {
		return r
	}
	r = r.Clone()
	with, encoding := r.Options()
	for name, c := range r.Credentials {
		value, known := open(c.Sealed)
		for _, list := range []map[string]string{with, encoding} {
			if _, has := list[name]; has && known {
				list[name] = value
			}
		}
	}
	return r
}

// ConnectsLike reports whether two versions of a relation have the same options, down to
// their credentials.
func (r *Relation) ConnectsLike(other *Relation) bool {
	with, encoding := r.Options()
	otherWith, otherEncoding := other.Options()
	return maps.Equal(with, otherWith) && maps.Equal(encoding, otherEncoding) &&
		maps.EqualFunc(r.Credentials, other.Credentials, func(a, b Credential) bool { return string(a.Sealed) == string(b.Sealed) })
}

// Resealed returns the catalog in which each sealed value is what change makes of it, or c
// itself if that is nil for all. Change is told whose value it is, if a secret's.
func (c *Catalog) Resealed(change func(secret plan.RelationID, sealed []byte) []byte) *Catalog {
	for _, r := range c.All() {
		edited, changed := *r, false
		if r.Kind == Secret {
			if sealed := change(r.ID, r.Sealed); sealed != nil {
				edited.Sealed, changed = sealed, true
			}
		}
		edited.Credentials = maps.Clone(r.Credentials)
		for name, credential := range r.Credentials {
			if credential.Sealed = change(credential.Secret, credential.Sealed); credential.Sealed != nil {
				edited.Credentials[name], changed = credential, true
			}
		}
		if changed {
			c = c.With(&edited)
		}
	}
	return c
}
