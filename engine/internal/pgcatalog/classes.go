package pgcatalog

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// classTables describe schemas, relations and their parts.
var classTables = []table{
	{"pg_namespace", pgNamespace, `oid oid, nspname name, nspowner oid, nspacl text[]`, namespaces},
	{"pg_class", pgClass, `oid oid, relname name, relnamespace oid, reltype oid=0, reloftype oid=0, relowner oid, relam oid=0,
		relfilenode oid=0, reltablespace oid=0, relpages int4=0, reltuples float4=-1, relallvisible int4=0, reltoastrelid oid=0,
		relhasindex bool, relisshared bool=f, relpersistence char=p, relkind char, relnatts int2, relchecks int2, relhasrules bool,
		relhastriggers bool=f, relhassubclass bool=f, relrowsecurity bool=f, relforcerowsecurity bool=f, relispopulated bool,
		relreplident char=n, relispartition bool=f, relrewrite oid=0, relfrozenxid oid=0, relminmxid oid=0, relacl text[],
		reloptions text[], relpartbound text`, classes},
	{"pg_attribute", 1249, `attrelid oid, attname name, atttypid oid, attstattarget int4=-1, attlen int2, attnum int2, attndims int4,
		attcacheoff int4=-1, atttypmod int4, attbyval bool, attalign char, attstorage char, attcompression char=, attnotnull bool,
		atthasdef bool, atthasmissing bool, attidentity char=, attgenerated char=, attisdropped bool=f, attislocal bool=t,
		attinhcount int4=0, attcollation oid, attacl text[], attoptions text[], attfdwoptions text[], attmissingval text[]`, attributes},
	{"pg_attrdef", pgAttrdef, `oid oid, adrelid oid, adnum int2, adbin text`, defaults},
	{"pg_index", 2610, `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool, indnullsnotdistinct bool=f,
		indisprimary bool, indisexclusion bool=f, indimmediate bool=t, indisclustered bool=f, indisvalid bool, indcheckxmin bool=f,
		indisready bool=t, indislive bool=t, indisreplident bool=f, indkey int2vector, indcollation oidvector, indclass oidvector,
		indoption int2vector, indexprs text, indpred text`, indexes},
	{"pg_constraint", pgConstraint, `oid oid, conname name, connamespace oid, contype char, condeferrable bool=f, condeferred bool=f,
		convalidated bool=t, conrelid oid, contypid oid=0, conindid oid=0, conparentid oid=0, confrelid oid=0, confupdtype char,
		confdeltype char, confmatchtype char, conislocal bool=t, coninhcount int4=0, connoinherit bool, conkey int2[],
		confkey int2[], conpfeqop oid[], conppeqop oid[], conffeqop oid[], confdelsetcols int2[], conexclop oid[], conbin text`, constraints},
	{"pg_description", 2609, `objoid oid, classoid oid, objsubid int4, description text`, descriptions},

	// A source is a foreign table, on a server and a wrapper that are named after its connector.
	{"pg_foreign_table", 3118, `ftrelid oid, ftserver oid, ftoptions text[]`, foreignTables},
	{"pg_foreign_server", 1417, `oid oid, srvname name, srvowner oid=10, srvfdw oid, srvtype text, srvversion text, srvacl text[],
		srvoptions text[]`, func(s *scan) {
		for _, server := range s.servers() {
			s.add(row{"oid": server.oid, "srvname": server.name, "srvfdw": server.oid})
		}
	}},
	{"pg_foreign_data_wrapper", 2328, `oid oid, fdwname name, fdwowner oid=10, fdwhandler oid=0, fdwvalidator oid=0, fdwacl text[],
		fdwoptions text[]`, func(s *scan) {
		for _, server := range s.servers() {
			s.add(row{"oid": server.oid, "fdwname": server.name})
		}
	}},
}

// listingTables are PostgreSQL's views of each kind of class.
var listingTables = []table{
	{"pg_tables", 0, `schemaname name, tablename name, tableowner name, tablespace name, hasindexes bool, hasrules bool=f,
		hastriggers bool=f, rowsecurity bool=f`, func(s *scan) {
		for _, c := range s.ofKind(kindTable) {
			s.add(row{"schemaname": c.namespace.Name, "tablename": c.name, "tableowner": s.ownerOf(c), "hasindexes": len(c.indexes) > 0})
		}
	}},
	{"pg_views", 0, `schemaname name, viewname name, viewowner name, definition text`, func(s *scan) {
		for _, c := range s.ofKind(kindView) {
			s.add(row{"schemaname": c.namespace.Name, "viewname": c.name, "viewowner": s.ownerOf(c), "definition": c.query()})
		}
	}},
	{"pg_matviews", 0, `schemaname name, matviewname name, matviewowner name, tablespace name, hasindexes bool, ispopulated bool,
		definition text`, func(s *scan) {
		for _, c := range s.ofKind(kindMaterialized) {
			s.add(row{
				"schemaname": c.namespace.Name, "matviewname": c.name, "matviewowner": s.ownerOf(c), "hasindexes": len(c.indexes) > 0,
				"ispopulated": !c.relation.Creating, "definition": c.query(),
			})
		}
	}},
	{"pg_indexes", 0, `schemaname name, tablename name, indexname name, tablespace name, indexdef text`, func(s *scan) {
		for _, c := range s.ofKind(kindIndex) {
			s.add(row{"schemaname": c.namespace.Name, "tablename": c.index.on.name, "indexname": c.name, "indexdef": s.indexDefinition(c, false)})
		}
	}},
	// weir keeps no such statistics, so all but the names are NULL.
	{"pg_stat_user_tables", 0, `relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8, idx_scan int8,
		idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, n_live_tup int8, n_dead_tup int8,
		n_mod_since_analyze int8, n_ins_since_vacuum int8, last_vacuum timestamptz, last_autovacuum timestamptz, last_analyze timestamptz,
		last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, analyze_count int8, autoanalyze_count int8`, func(s *scan) {
		for _, c := range s.ofKind(kindTable, kindMaterialized) {
			if !c.isSystem() {
				s.add(row{"relid": c.oid, "schemaname": c.namespace.Name, "relname": c.name})
			}
		}
	}},
}

func (o *objects) ofKind(kinds ...string) []*class {
	return slices.DeleteFunc(slices.Clone(o.classes), func(c *class) bool { return !slices.Contains(kinds, c.kind) })
}

func namespaces(s *scan) {
	for _, n := range s.namespaces {
		s.add(row{"oid": n.oid, "nspname": n.Name, "nspowner": roleOID(n.Rights.Owner), "nspacl": s.acl(s.Catalog.SchemaObject(n.Name))})
	}
}

func classes(s *scan) {
	for _, c := range s.classes {
		s.add(row{
			"oid": c.oid, "relname": c.name, "relnamespace": c.namespace.oid, "relkind": c.kind, "relnatts": len(c.columns),
			"relowner": roleOID(s.object(c).Owner), "relacl": when(c.index == nil, s.acl(s.object(c))),
			"relam": when(c.index != nil, btreeOID), "relhasindex": len(c.indexes) > 0, "relhasrules": c.hasRule(), "relchecks": len(c.checks),
			"relpersistence": when(catalog.IsTemporary(c.namespace.Name), "t"), "relispopulated": !c.relation.Creating,
			"relreplident": when(!c.isSystem() && (c.kind == kindTable || c.kind == kindMaterialized), "d"),
		})
	}
}

func attributes(s *scan) {
	for _, c := range s.classes {
		for i, column := range c.columns {
			t, modifier := s.typeOf(column.Type, column.Modifier)
			s.add(row{
				"attrelid": c.oid, "attname": column.Name, "attnum": i + 1, "atttypid": t.oid, "atttypmod": modifier,
				"attndims": column.Type.Dimensions(), "attlen": t.length, "attbyval": t.byValue(), "attalign": t.alignment(),
				"attstorage": t.storage(), "attcollation": t.collation(), "attnotnull": column.NotNull, "atthasdef": c.hasDefault(i),
				"atthasmissing": column.Missing != nil, "attgenerated": when(isGenerated(column), "s"),
			})
		}
	}
}

func defaults(s *scan) {
	for _, c := range s.classes {
		for i := range c.columns {
			if c.hasDefault(i) {
				s.add(row{"oid": s.defaultOID(c, i), "adrelid": c.oid, "adnum": i + 1, "adbin": c.defaultOf(i)})
			}
		}
	}
}

func indexes(s *scan) {
	const descending, nullsFirst = 1, 2
	for _, c := range s.ofKind(kindIndex) {
		x := c.index
		s.add(row{
			"indexrelid": c.oid, "indrelid": x.on.oid, "indnatts": len(c.columns), "indnkeyatts": len(x.terms),
			"indisunique": x.primary, "indisprimary": x.primary, "indisvalid": x.primary || c.relation.Current(),
			"indkey": list(x.numbers()), "indexprs": x.expressions(), "indclass": list(make([]oid, len(x.terms))),
			"indcollation": each(c.columns[:len(x.terms)], func(column catalog.Column) any {
				t, _ := s.typeOf(column.Type, column.Modifier)
				return t.collation()
			}),
			"indoption": each(x.terms, func(term plan.SortKey) any {
				options := 0
				if term.Descending {
					options |= descending
				}
				if term.NullsFirst {
					options |= nullsFirst
				}
				return options
			}),
		})
	}
}

func descriptions(s *scan) {
	add := func(catalog, object oid, column int, text string) {
		if text != "" {
			s.add(row{"objoid": object, "classoid": catalog, "objsubid": column, "description": text})
		}
	}
	for _, n := range s.namespaces {
		add(pgNamespace, n.oid, 0, n.Comment)
	}
	for _, c := range s.classes {
		add(pgClass, c.oid, 0, c.comment())
		for i, column := range c.columns {
			add(pgClass, c.oid, i+1, column.Comment)
		}
	}
	for _, r := range s.allRoutines() {
		add(pgProc, r.oid, 0, r.comment)
	}
}

// server returns the foreign server of a source.
func (o *objects) server(c *class) reference {
	name := c.relation.Connector.Options["connector"]
	return reference{o.hashed("server", name), name}
}

func (o *objects) servers() (all []reference) {
	for _, c := range o.ofKind(kindForeign) {
		if server := o.server(c); !slices.Contains(all, server) {
			all = append(all, server)
		}
	}
	return all
}

// foreignTables shows the topic alone, since other options may be secret.
func foreignTables(s *scan) {
	for _, c := range s.ofKind(kindForeign) {
		topic := c.relation.Connector.Options["topic"]
		s.add(row{"ftrelid": c.oid, "ftserver": s.server(c).oid, "ftoptions": when(topic != "", []any{"topic=" + topic})})
	}
}
