package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
)

func (b *binder) drop(s *parser.Drop) stmt.Statement {
	d := &stmt.Drop{Kind: s.Kind, Cascade: s.Cascade}
	for _, name := range s.Names {
		if s.IfExists && b.lookup(name) == nil {
			b.skip(`%s "%s" does not exist`, s.Kind, name.Relation)
		} else if r := b.relationOfKind(name, s.Kind, "DROP"); !slices.Contains(d.Relations, r) {
			d.Relations = append(d.Relations, r)
		}
	}
	return d
}

func (b *binder) discard(s *pg.DiscardStmt) stmt.Statement {
	b.refuse(s.Target == pg.DiscardMode_DISCARD_TEMP, nil, "DISCARD TEMP")
	if s.Target == pg.DiscardMode_DISCARD_ALL {
		return &stmt.Discard{}
	}
	return &stmt.Needless{Tag: strings.ToUpper(keyword(s.Target, ""))}
}

func (b *binder) vacuum(s *pg.VacuumStmt) stmt.Statement {
	for _, item := range s.Rels {
		b.relation(b.nameOf(item.GetVacuumRelation().Relation))
	}
	if s.IsVacuumcmd {
		return &stmt.Needless{Tag: "VACUUM"}
	}
	return &stmt.Needless{Tag: "ANALYZE"}
}
