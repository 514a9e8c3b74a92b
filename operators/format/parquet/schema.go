package parquet

import (
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

const (
	noID = -1
	// Few readers take a decimal of more digits, which fill this many bytes.
	decimalDigits = 38
	decimalBytes  = 16
)

var (
	optional, required, repeated = parquet.Repetitions.Optional, parquet.Repetitions.Required, parquet.Repetitions.Repeated

	// scalars has the types that are not written as their text.
	scalars = map[types.Type]scalar{
		types.Bool:        {parquet.Types.Boolean, schema.NoLogicalType{}, appendRaw},
		types.Int16:       {parquet.Types.Int32, schema.NewIntLogicalType(16, true), appendWidened},
		types.Int32:       {parquet.Types.Int32, schema.NoLogicalType{}, appendRaw},
		types.Int64:       {parquet.Types.Int64, schema.NoLogicalType{}, appendRaw},
		types.Float32:     {parquet.Types.Float, schema.NoLogicalType{}, appendRaw},
		types.Float64:     {parquet.Types.Double, schema.NoLogicalType{}, appendRaw},
		types.Bytea:       {parquet.Types.ByteArray, schema.NoLogicalType{}, appendRaw},
		types.JSONB:       {parquet.Types.ByteArray, schema.JSONLogicalType{}, types.JSONB.Print},
		types.Date:        {parquet.Types.Int32, schema.DateLogicalType{}, appendRaw},
		types.Time:        {parquet.Types.Int64, schema.NewTimeLogicalType(false, schema.TimeUnitMicros), appendRaw},
		types.Timestamp:   {parquet.Types.Int64, schema.NewTimestampLogicalType(false, schema.TimeUnitMicros), appendRaw},
		types.Timestamptz: {parquet.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros), appendRaw},
	}
)

// scalar is how the values of a type are written.
type scalar struct {
	physical parquet.Type
	logical  schema.LogicalType
	convert  func(dst, raw []byte) ([]byte, error)
}

func appendRaw(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }

func appendWidened(dst, raw []byte) ([]byte, error) {
	return types.Store(dst, int32(types.Load[int16](raw))), nil
}

func scalarOf(t types.Type, m types.Modifier) scalar {
	if s, ok := scalars[t]; ok {
		return s
	}
	if t != types.Numeric || !m.Set || m.Size > decimalDigits || m.Scale < 0 || m.Scale > m.Size {
		return scalar{parquet.Types.ByteArray, schema.StringLogicalType{}, t.Print}
	}
	return scalar{parquet.Types.FixedLenByteArray, schema.NewDecimalLogicalType(int32(m.Size), int32(m.Scale)), func(dst, raw []byte) ([]byte, error) {
		d := decimal.Unpack(raw)
		if !d.IsFinite() {
			return dst, sqlerr.New(sqlerr.NumericValueOutOfRange, "a decimal of Parquet cannot be %s", d)
		}
		d, err := d.Fit(m.Size, m.Scale)
		return d.AppendUnscaled(dst, decimalBytes), err
	}}
}

// define returns the schema of a type and what shreds its values, whose leaves it adds to
// the writer. Depth counts the lists and maps around it.
func (w *Writer) define(name string, t types.Type, m types.Modifier, presence parquet.Repetition, depth int16) (schema.Node, *shredder, error) {
	s, first := &shredder{optional: presence == optional}, len(w.leaves)
	var fields schema.FieldList
	part := func(name string, t types.Type, presence parquet.Repetition) error {
		node, shredder, err := w.define(name, t, m, presence, max(depth, s.repetition))
		fields, s.parts = append(fields, node), append(s.parts, shredder)
		return err
	}
	var node schema.Node
	var err error
	switch {
	case t.IsArray():
		s.repetition = depth + 1
		if err = part("element", t.Elem(), optional); err == nil {
			node, err = collection(name, presence, schema.NewListLogicalType(), "list", fields)
		}
	case t.IsMap():
		s.repetition = depth + 1
		if err = part("key", t.Key(), required); err == nil {
			err = part("value", t.Value(), optional)
		}
		if err == nil {
			node, err = collection(name, presence, schema.MapLogicalType{}, "key_value", fields)
		}
	case t.IsStruct() && len(t.Fields()) == 0:
		err = sqlerr.Unsupported("a struct without fields in Parquet")
	case t.IsStruct():
		for i := 0; i < len(t.Fields()) && err == nil; i++ {
			err = part(t.Fields()[i].Name, t.Fields()[i].Type, optional)
		}
		if err == nil {
			node, err = schema.NewGroupNode(name, presence, fields, noID)
		}
	default:
		l, length := &leaf{scalar: scalarOf(t, m), nested: depth > 0}, -1
		if l.physical == parquet.Types.FixedLenByteArray {
			length = decimalBytes
		}
		w.leaves = append(w.leaves, l)
		node, err = schema.NewPrimitiveNodeLogical(name, presence, l.logical, l.physical, length, noID)
	}
	s.leaves = w.leaves[first:]
	return node, s, err
}

// collection returns the two outer levels of a list or a map.
func collection(name string, presence parquet.Repetition, logical schema.LogicalType, entry string, fields schema.FieldList) (schema.Node, error) {
	entries, err := schema.NewGroupNode(entry, repeated, fields, noID)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(name, presence, schema.FieldList{entries}, logical, noID)
}
