package pgcatalog

import (
	"crypto/subtle"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

func credentialFunctions() []function {
	return []function{{name: "weir_credential_is", params: "text text text text", result: types.Bool, run: credentialIs}}
}

// credentialIs takes a schema, a relation, an option and a value. It tells a client that
// has a credential whether the server has the same, so that nothing derived from one is
// ever sent out. A secret's value has the empty option.
func credentialIs(c call) (any, error) {
	r := c.Catalog.Named(catalog.Name{Schema: c.text(0), Relation: c.text(1)})
	if r == nil {
		return nil, nil
	}
	if err := c.CheckOwner(r); err != nil { // or anyone could try guesses
		return nil, err
	}
	sealed := r.Sealed
	if r.Kind != catalog.Secret {
		written := r.Credentials[c.text(2)]
		if written.Secret != 0 { // whose value is not this relation's to confirm
			return false, nil
		}
		sealed = written.Sealed
	}
	value, readable := c.Unseal(sealed)
	return readable && subtle.ConstantTimeCompare([]byte(value), c.Raw(3)) == 1, nil
}
