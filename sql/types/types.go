// Package types describes weir's SQL types: how a value lies in a column, and
// how it reads and prints. It is not part of weir's public API.
//
// Outside a column a value is its raw bytes, the same bytes that it occupies
// inside one. Code that moves, stores or hashes values therefore needs only a
// type's Width, and never boxes a value.
package types

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/weirdb/weir/sql/types/datetime"
)

// Type is a SQL type. Types compare with ==. The zero Type is Unknown.
type Type struct{ d *descriptor }

// descriptor holds all that differs between types.
type descriptor struct {
	name  string // as PostgreSQL prints it; persisted in the catalog
	oid   uint32
	width int // bytes per value, or 0 where values vary in length
	behavior
	// behave makes the behavior of a nested type.
	behave func(Type) behavior
	// lastZoned is nil in a type that time zones do not concern.
	lastZoned *atomic.Pointer[zonedType]

	form       form
	depth      int  // levels of structs and maps
	elem       Type // of an array
	dimensions int
	zeroBased  bool    // of a vector
	fields     []Field // of a struct
	key, value Type    // of a map
}

// behavior has a function for each method of Type with the same name. Each
// appends its result to dst.
type behavior struct {
	parseText    func(dst, text []byte) ([]byte, error)
	appendText   func(dst, raw []byte) []byte
	parseBinary  func(dst, wire []byte) ([]byte, error)
	appendBinary func(dst, raw []byte) []byte
	compare      func(a, b []byte) int
	// fit and format are nil for a type that takes no modifier.
	fit    func(dst, raw []byte, m Modifier, explicit bool) ([]byte, error)
	format func(m Modifier) string
}

// The types, each with the Go type of its raw bytes.
var (
	// Unknown is the type of a literal or parameter that context has not yet
	// typed. Its raw bytes are the literal's text. No stored column has it.
	Unknown = Type{}

	Bool        = define("boolean", 16, 1, boolBehavior)                                         // bool
	Int16       = define("smallint", 21, 2, integerBehavior[int16]("smallint"))                  // int16
	Int32       = define("integer", 23, 4, integerBehavior[int32]("integer"))                    // int32
	Int64       = define("bigint", 20, 8, integerBehavior[int64]("bigint"))                      // int64
	Float32     = define("real", 700, 4, floatBehavior[float32]("real"))                         // float32
	Float64     = define("double precision", 701, 8, floatBehavior[float64]("double precision")) // float64
	Numeric     = define("numeric", 1700, 0, numericBehavior)                                    // a packed decimal.Decimal
	Text        = define("text", 25, 0, textBehavior)                                            // UTF-8 without NUL
	Char        = define("bpchar", 1042, 0, charBehavior)                                        // the same, with its padding
	UUID        = define("uuid", 2950, 0, uuidBehavior)                                          // 16 bytes
	Bytea       = define("bytea", 17, 0, byteaBehavior)                                          // any bytes
	Date        = define("date", 1082, 4, dateBehavior)                                          // int32, days since 1970
	Time        = define("time without time zone", 1083, 8, timeBehavior)                        // int64, µs since midnight
	Timestamp   = define("timestamp without time zone", 1114, 8, timestampBehavior)              // int64, µs since 1970
	Timestamptz = define("timestamp with time zone", 1184, 8, timestamptzBehavior)               // int64, µs since 1970 UTC
	Interval    = define("interval", 1186, 16, intervalBehavior)                                 // Span
	JSONB       = define("jsonb", 3802, 0, jsonbBehavior)                                        // jsonb.Value
	// RowID keys rows that have no key of their own. Users never see it.
	RowID = define("row id", 0, 16, rowIDBehavior) // ID
	// Variable is the T in the signature of a generic function. No value has it.
	Variable = Placeholder("T")
)

var (
	unknown = descriptor{name: "unknown", oid: 705, behavior: textBehavior}
	byName  = map[string]Type{unknown.name: Unknown}
)

// Placeholder returns a type that no value has, to stand in a function's manual.
func Placeholder(name string) Type { return Type{&descriptor{name: name, behavior: textBehavior}} }

func define(name string, oid uint32, width int, b behavior) Type {
	byName[name] = Type{&descriptor{name: name, oid: oid, width: width, behavior: b}}
	return byName[name]
}

func (t Type) describe() *descriptor {
	if t.d == nil {
		return &unknown
	}
	return t.d
}

func (t Type) String() string { return t.describe().name }

// OID is the type's identifier in the PostgreSQL protocol.
func (t Type) OID() uint32 { return t.describe().oid }

// Width is the size of a value in bytes, or 0 if values vary in length.
func (t Type) Width() int { return t.describe().width }

// IsText reports whether t is text or char(n).
func (t Type) IsText() bool { return t == Text || t == Char }

// Exact reports whether equal values of t are the same in every way. Those of some types
// are not: 1.0 and 1.00, 0 and -0, a day and 24 hours, 'a' and 'a ' as char(n).
func (t Type) Exact() bool {
	switch {
	case t.IsArray():
		return t.Elem().Exact()
	case t.IsMap():
		return t.Value().Exact()
	case t.IsStruct():
		return !slices.ContainsFunc(t.Fields(), func(f Field) bool { return !f.Type.Exact() })
	}
	return !slices.Contains([]Type{Numeric, Float32, Float64, Interval, Char, JSONB}, t)
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(name []byte) error {
	found, ok := named(string(name))
	if !ok {
		return fmt.Errorf("unknown type %q", name)
	}
	*t = found
	return nil
}

// Span is the value of an interval. Its parts are independent, because months
// and days vary in length.
type Span = datetime.Span

// ID is the value of a row id. A Kafka record's Stream is its source's
// generation and its partition, and its Sequence is its offset. A written row's
// Stream is its epoch, and its Sequence counts the rows of that epoch.
type ID struct{ Stream, Sequence uint64 }

// RecordID returns the row id of a Kafka record.
func RecordID(generation uint32, partition int32, offset int64) ID {
	return ID{Stream: (uint64(generation)<<32 | uint64(uint32(partition))) << 1, Sequence: uint64(offset)}
}

// WrittenID returns the row id of a row that a statement wrote.
func WrittenID(epoch, sequence uint64) ID {
	return ID{Stream: epoch<<1 | 1, Sequence: sequence}
}

// Fixed lists the Go types of fixed-width values.
type Fixed interface {
	bool | int16 | int32 | int64 | float32 | float64 | Span | ID
}

// Load reads a fixed-width value from its raw bytes.
func Load[T Fixed](raw []byte) (v T) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)), raw[:unsafe.Sizeof(v)])
	return v
}

// Store appends the raw bytes of a fixed-width value to dst.
func Store[T Fixed](dst []byte, v T) []byte {
	return append(dst, unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v))...)
}

// Value is a single value: a constant or a parameter, never a row in flight.
type Value struct {
	Type Type
	Null bool   `json:",omitempty"`
	Raw  []byte `json:",omitempty"`
}

// ValueOf returns v as a value of type t.
func ValueOf[T Fixed](t Type, v T) Value { return Value{Type: t, Raw: Store(nil, v)} }

// TextValue returns s as a value of type text.
func TextValue(s string) Value { return Value{Type: Text, Raw: []byte(s)} }

// Null returns the NULL of type t.
func Null(t Type) Value { return Value{Type: t, Null: true} }

// String returns the value as PostgreSQL prints it, or NULL.
func (v Value) String() string {
	if v.Null {
		return "NULL"
	}
	return string(v.Type.AppendText(nil, v.Raw))
}

// Field is a named column of a result, or a part of a struct.
type Field struct {
	Name string
	Type Type
}

// Modifier narrows a type: varchar(Size), timestamp(Size), numeric(Size, Scale).
// The zero Modifier narrows nothing.
type Modifier struct {
	Set   bool `json:",omitempty"`
	Size  int  `json:",omitempty"`
	Scale int  `json:",omitempty"`
}
