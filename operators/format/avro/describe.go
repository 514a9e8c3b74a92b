package avro

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	primitives = map[types.Type]string{
		types.Bool: `"boolean"`, types.Int16: `"int"`, types.Int32: `"int"`, types.Int64: `"long"`,
		types.Float32: `"float"`, types.Float64: `"double"`, types.Bytea: `"bytes"`,
	}
	logicals = map[types.Type]string{
		types.Date:        `{"type":"int","logicalType":"date"}`,
		types.Time:        `{"type":"long","logicalType":"time-micros"}`,
		types.Timestamp:   `{"type":"long","logicalType":"local-timestamp-micros"}`,
		types.Timestamptz: `{"type":"long","logicalType":"timestamp-micros"}`,
		types.UUID:        `{"type":"string","logicalType":"uuid"}`,
		types.JSONB:       `{"type":"string","connect.name":"io.debezium.data.Json"}`,
	}
	notInNames = regexp.MustCompile(`[^A-Za-z0-9_]`)
)

// Debezium's record of a scale and digits takes a numeric that no decimal of Avro's fits.
const (
	variableName    = `"io.debezium.data.VariableScaleDecimal"`
	variableDecimal = `{"type":"record","name":` + variableName + `,"connect.name":` + variableName +
		`,"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`
)

func validName(name string) string {
	if name = notInNames.ReplaceAllString(name, "_"); name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// FullName returns the name of a type, with underscores for what Avro does not allow.
func FullName(name string) string {
	parts := strings.Split(name, ".")
	for i := range parts {
		parts[i] = validName(parts[i])
	}
	if _, reserved := kinds[parts[len(parts)-1]]; reserved {
		parts[len(parts)-1] += "_"
	}
	return strings.Join(parts, ".")
}

// Describe returns the schema of a record that a Decoder reads back to the columns' values.
// Every field, element and map value is a union with null, so a schema with a column more or
// less is compatible with it.
func Describe(name string, columns []catalog.Column) (string, error) {
	return new(describer).record(FullName(name), columns)
}

// describer gives SQL's types their Avro types. A named one can be defined only once.
type describer struct{ hasDecimals bool }

func (d *describer) record(name string, columns []catalog.Column) (string, error) {
	fields, taken := make([]string, len(columns)), map[string]string{}
	for i, c := range columns {
		field := validName(c.Name)
		if other, clash := taken[field]; clash {
			return "", sqlerr.New(sqlerr.DuplicateColumn, "%q and %q would have the same name in Avro", other, c.Name)
		}
		taken[field] = c.Name
		// The records around a struct are its namespace, so other columns do not bear on its name.
		described, err := d.optional(name+"_fields."+field+"_record", c.Type, c.Modifier)
		if err != nil {
			return "", fill.InField(c.Name, err)
		}
		fields[i] = fmt.Sprintf(`{"name":"%s","type":%s,"default":null}`, field, described)
	}
	return fmt.Sprintf(`{"type":"record","name":"%s","fields":[%s]}`, name, strings.Join(fields, ",")), nil
}

// optional returns a union with null. Name is for the record, if the type has one.
func (d *describer) optional(name string, t types.Type, m types.Modifier) (described string, err error) {
	switch {
	case t.IsArray():
		described, err = d.optional(name, t.Elem(), m)
		described = `{"type":"array","items":` + described + "}"
	case t.IsMap():
		described, err = d.optional(name, t.Value(), m)
		described = `{"type":"map","values":` + described + "}"
	case t.IsStruct():
		columns := make([]catalog.Column, len(t.Fields()))
		for i, f := range t.Fields() {
			columns[i] = catalog.Column{Name: f.Name, Type: f.Type}
		}
		described, err = d.record(name, columns)
	case t == types.Numeric && m.Set && 0 <= m.Scale && m.Scale <= m.Size:
		described = fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, m.Size, m.Scale)
	case t == types.Numeric && d.hasDecimals:
		described = variableName
	case t == types.Numeric:
		described, d.hasDecimals = variableDecimal, true
	default:
		described = cmp.Or(primitives[t], logicals[t], `"string"`)
	}
	return `["null",` + described + "]", err
}
