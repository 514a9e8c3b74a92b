package types

import (
	"bytes"
	"encoding/hex"

	"github.com/weirdb/weir/sql/sqlerr"
)

// UUIDBytes is the length of a uuid. A column holds them as it does bytea, whose
// order and keys they share.
const UUIDBytes = 16

var uuidBehavior = behavior{
	parseText:    parseUUID,
	appendText:   appendUUID,
	parseBinary:  parseUUIDBinary,
	appendBinary: appendSame,
	compare:      bytes.Compare,
}

// parseUUID reads 32 digits, perhaps in braces. A hyphen may follow any group of four.
func parseUUID(dst, text []byte) (_ []byte, err error) {
	const group = 4
	rest := text
	if len(rest) > 1 && rest[0] == '{' && rest[len(rest)-1] == '}' {
		rest = rest[1 : len(rest)-1]
	}
	for i := range 2 * UUIDBytes / group {
		if i > 0 {
			rest = bytes.TrimPrefix(rest, []byte("-"))
		}
		if len(rest) < group {
			return nil, invalidSyntax("uuid", text)
		}
		if dst, err = hex.AppendDecode(dst, rest[:group]); err != nil {
			return nil, invalidSyntax("uuid", text)
		}
		rest = rest[group:]
	}
	if len(rest) > 0 {
		return nil, invalidSyntax("uuid", text)
	}
	return dst, nil
}

func appendUUID(dst, raw []byte) []byte {
	for i := range raw {
		if i >= 4 && i <= 10 && i%2 == 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, raw[i:i+1])
	}
	return dst
}

func parseUUIDBinary(dst, wire []byte) ([]byte, error) {
	if len(wire) != UUIDBytes {
		return nil, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format: type uuid takes %d bytes, not %d", UUIDBytes, len(wire))
	}
	return append(dst, wire...), nil
}
