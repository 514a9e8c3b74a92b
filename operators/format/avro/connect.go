package avro

import (
	"github.com/twmb/avro"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/types"
)

// Kafka Connect's converters note in a property the types that Avro has no name for.

// connectTexts are Debezium's types that are written as strings.
var connectTexts = map[string]types.Type{
	"io.debezium.time.ZonedTimestamp": types.Timestamptz,
	"io.debezium.time.ZonedTime":      types.Time,
	"io.debezium.time.Interval":       types.Interval,
	"io.debezium.time.IsoDate":        types.Date,
	"io.debezium.time.IsoTime":        types.Time,
	"io.debezium.time.IsoTimestamp":   types.Timestamp,
	"io.debezium.data.Json":           types.JSONB,
}

// connectScalar is logicalScalar for those.
func connectScalar(n *node, s *avro.SchemaNode) (scalar, string) {
	name, _ := s.Props["connect.name"].(string)
	if clock, counts := fill.ConnectClocks[name]; counts && (n.kind == integer || n.kind == long) {
		return clockScalar(clock), name
	}
	t, written := connectTexts[name]
	if !written || n.kind != text {
		return n.plain, ""
	}
	parse := fill.Convert(types.Text, t)
	if t == types.JSONB {
		parse = fill.Document
	}
	return newScalar(t, func(c *cursor, dst []byte) []byte {
		out, err := parse(dst, c.sized())
		if c.fail(err); err != nil {
			return dst
		}
		return out
	}), name
}

// isVariableDecimal is true of the record in which Debezium sends a numeric without a declared scale.
func isVariableDecimal(n *node) bool {
	return fill.ShortName(n.names[0]) == "VariableScaleDecimal" && len(n.fields) == 2 && n.fields[0].kind == integer && n.fields[1].kind == byteString
}

func readVariableDecimal(c *cursor, dst []byte) []byte {
	scale := c.int()
	return c.keep(fill.Decimal(dst, c.sized(), scale))
}
