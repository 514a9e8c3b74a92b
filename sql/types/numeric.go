package types

import (
	"fmt"

	"github.com/weirdb/weir/sql/types/decimal"
)

var numericBehavior = behavior{
	parseText: func(dst, text []byte) ([]byte, error) {
		d, err := decimal.Parse(text)
		return d.Pack(dst), err
	},
	appendText: func(dst, raw []byte) []byte { return decimal.Unpack(raw).AppendText(dst) },
	parseBinary: func(dst, wire []byte) ([]byte, error) {
		d, err := decimal.ParseWire(wire)
		return d.Pack(dst), err
	},
	appendBinary: func(dst, raw []byte) []byte { return decimal.Unpack(raw).AppendWire(dst) },
	compare:      func(a, b []byte) int { return decimal.Unpack(a).Cmp(decimal.Unpack(b)) },
	fit: func(dst, raw []byte, m Modifier, _ bool) ([]byte, error) {
		d, err := decimal.Unpack(raw).Fit(m.Size, m.Scale)
		return d.Pack(dst), err
	},
	format: func(m Modifier) string { return fmt.Sprintf("numeric(%d,%d)", m.Size, m.Scale) },
}
