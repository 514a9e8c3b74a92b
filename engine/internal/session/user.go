package session

import (
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

var errUserDropped = sqlerr.New(sqlerr.InvalidAuthorization, "the user of this session has been dropped")

// rights returns the catalog that says what a statement that reads v may do. That is the latest
// even for a transaction that keeps its snapshot, which a REVOKE would otherwise never reach.
func (s *session) rights(v *database.Version) *catalog.Catalog {
	if s.block != nil && s.block.snapshot != nil {
		return latest(s.db)
	}
	return v.Catalog
}

// identify is rights for a statement that is about to be bound. It follows a change of the user's name.
func (s *session) identify(v *database.Version) (*catalog.Catalog, error) {
	c := s.rights(v)
	role := c.Role(s.role)
	if role == nil {
		return nil, errUserDropped
	}
	s.user = role.Name
	return c, nil
}

// checkFollow fails once the user may no longer read what a subscription cursor follows.
func (s *session) checkFollow(c *cursor) error {
	return latest(s.db).Subject(s.role).CheckFollow(c.subscription)
}

func (s *session) checkOwner(r *catalog.Relation) error {
	c := latest(s.db)
	return c.Subject(s.role).CheckOwner(c.RelationObject(r))
}
