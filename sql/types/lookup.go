package types

import (
	"maps"
	"slices"
)

// sqlNames has every name by which SQL can ask for a type.
var sqlNames = map[string]Type{
	"bool": Bool, "boolean": Bool,
	"int2": Int16, "smallint": Int16,
	"int4": Int32, "int": Int32, "integer": Int32,
	"int8": Int64, "bigint": Int64,
	"float4": Float32, "real": Float32,
	"float8": Float64, "float": Float64, "double": Float64, "double precision": Float64,
	"numeric": Numeric, "decimal": Numeric, "dec": Numeric,
	"text": Text, "varchar": Text, "character varying": Text, "string": Text, "name": Text,
	"bpchar": Char, "uuid": UUID,
	"bytea": Bytea,
	"date":  Date,
	"time":  Time, "time without time zone": Time,
	"timestamp": Timestamp, "timestamp without time zone": Timestamp,
	"timestamptz": Timestamptz, "timestamp with time zone": Timestamptz,
	"interval": Interval,
	"jsonb":    JSONB, "json": JSONB, "jsonpath": Text,

	"oid": ObjectID, "char": Letter, "int2vector": Int16Vector, "oidvector": OIDVector,
	"regclass": RegClass, "regtype": RegType, "regproc": RegProc, "regprocedure": RegProcedure, "regnamespace": RegNamespace, "regrole": RegRole,
}

// ByName returns the type that SQL calls by a name in lower case.
func ByName(name string) (Type, bool) {
	t, ok := sqlNames[name]
	return t, ok
}

// Names returns, in order, the names that ByName knows.
func Names() []string { return slices.Sorted(maps.Keys(sqlNames)) }

// arrayOIDs has, for the OID of a type, that of its arrays of any dimensions.
var arrayOIDs = map[uint32]uint32{
	16: 1000, 17: 1001, 19: 1003, 20: 1016, 21: 1005, 23: 1007, 25: 1009, 700: 1021, 701: 1022, 1042: 1014, 1043: 1015,
	1082: 1182, 1083: 1183, 1114: 1115, 1184: 1185, 1186: 1187, 1700: 1231, 114: 199, 2950: 2951, 3802: 3807, recordOID: 2287,
	18: 1002, 24: 1008, 26: 1028, 2202: 2207, 2205: 2210, 2206: 2211, 4089: 4090, 4096: 4097,
}

// ArrayOID returns the OID of the arrays of the type that has an OID, or 0.
func ArrayOID(oid uint32) uint32 { return arrayOIDs[oid] }

var byOID = func() map[uint32]Type {
	const name, json, varchar = 19, 114, 1043
	oids := map[uint32]Type{0: Unknown, unknown.oid: Unknown, name: Text, varchar: Text, json: JSONB}
	// Only the place of a record says what its fields are.
	oids[recordOID], oids[arrayOIDs[recordOID]] = Unknown, Unknown
	for _, t := range sqlNames {
		oids[t.OID()] = t
	}
	return oids
}()

// ByOID returns the type of a parameter that a client declares with an OID.
func ByOID(oid uint32) (Type, bool) {
	if t, ok := byOID[oid]; ok {
		return t, true
	}
	for elem, array := range arrayOIDs {
		if array == oid {
			return ArrayOf(byOID[elem]), true
		}
	}
	return Unknown, false
}
