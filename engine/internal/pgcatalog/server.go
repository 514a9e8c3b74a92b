package pgcatalog

import (
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
)

// PostgreSQL's number and name for the one encoding.
const (
	utf8Encoding = 6
	utf8Name     = "UTF8"
)

// serverTables describe the database and the server.
var serverTables = []table{
	{"pg_database", 1262, `oid oid, datname name, datdba oid, encoding int4=6, datlocprovider char=c, datistemplate bool=f,
		datallowconn bool=t, datconnlimit int4=-1, datfrozenxid oid=0, datminmxid oid=0, dattablespace oid=1663, datcollate text=C,
		datctype text=C, daticulocale text, datcollversion text, datacl text[]`, func(s *scan) {
		o := s.Catalog.DatabaseObject()
		s.add(row{"oid": databaseOID, "datname": s.Database, "datdba": roleOID(o.Owner), "datacl": s.acl(o)})
	}},
	{"pg_settings", 0, `name text, setting text, unit text, category text, short_desc text, extra_desc text, context text=user,
		vartype text=string, source text=default, min_val text, max_val text, enumvals text[], boot_val text, reset_val text,
		sourcefile text, sourceline int4, pending_restart bool=f`, settings},
	{"pg_am", 2601, `oid oid, amname name, amhandler regproc=0, amtype char=i`, func(s *scan) {
		s.add(row{"oid": btreeOID, "amname": "btree"})
	}},
	{"pg_tablespace", 1213, `oid oid, spcname name, spcowner oid=10, spcacl text[], spcoptions text[]`, func(s *scan) {
		s.add(row{"oid": tablespaceOID, "spcname": "pg_default"})
	}},
	{"pg_collation", 3456, `oid oid, collname name, collnamespace oid=11, collowner oid=10, collprovider char=c,
		collisdeterministic bool=t, collencoding int4=-1, collcollate text, collctype text, colliculocale text, collversion text`, func(s *scan) {
		s.add(row{"oid": defaultCollationOID, "collname": "default", "collprovider": "d"})
		s.add(row{"oid": 950, "collname": "C", "collcollate": "C", "collctype": "C"})
		s.add(row{"oid": 951, "collname": "POSIX", "collcollate": "POSIX", "collctype": "POSIX"})
	}},
}

// settings gives each value as SHOW does, with its unit.
func settings(s *scan) {
	for _, setting := range s.Settings() {
		r := row{"name": setting.Name, "setting": setting.Value, "boot_val": setting.Default, "reset_val": setting.Reset}
		r["context"], r["vartype"] = when(setting.Fixed, "internal"), when(setting.Default == "on" || setting.Default == "off", "bool")
		if setting.Value != setting.Reset {
			r["source"] = "session"
		} else if setting.Value != setting.Default {
			r["source"] = "client"
		}
		s.add(r)
	}
}

func currentSetting(c call) (any, error) {
	value, err := c.Show(strings.ToLower(c.text(0)))
	if err != nil && len(c.params) == 2 && fn.Arg[bool](c.Row, 1) {
		return nil, nil
	}
	return value, err
}
