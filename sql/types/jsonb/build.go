package jsonb

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/internal/entries"
)

var (
	errDepth error = sqlerr.New(sqlerr.StatementTooComplex, "jsonb value is nested more than %d levels deep", MaxDepth)
	// ErrSize reports a value beyond MaxBytes.
	ErrSize error = sqlerr.New(sqlerr.ProgramLimitExceeded, "jsonb value is larger than %d MiB", MaxBytes>>20)
)

// AppendNull appends JSON's null.
func AppendNull(dst []byte) []byte { return append(dst, byte(Null)) }

// AppendBool appends true or false.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, byte(True))
	}
	return append(dst, byte(False))
}

// AppendString appends a string, given as valid text.
func AppendString(dst, text []byte) []byte { return appendScalar(dst, String, text) }

func appendScalar(dst []byte, kind Kind, payload []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(payload)<<kindBits|int(kind))), payload...)
}

// AppendNumber appends a number or, since JSON has no NaN or infinity, its name as a string.
func AppendNumber(dst []byte, d decimal.Decimal) []byte {
	if !d.IsFinite() {
		return FinishString(d.AppendText(dst), len(dst))
	}
	return finish(d.AppendText(dst), len(dst), Number, nil)
}

// FinishString makes a string of the text dst[from:].
func FinishString(dst []byte, from int) []byte { return finish(dst, from, String, nil) }

// finish makes a value whose payload is lead and then dst[from:].
func finish(dst []byte, from int, kind Kind, lead []byte) []byte {
	var buffer [3 * binary.MaxVarintLen32]byte
	header := binary.AppendUvarint(buffer[:0], uint64((len(lead)+len(dst)-from)<<kindBits|int(kind)))
	return slices.Insert(dst, from, append(header, lead...)...)
}

// FinishArray makes an array of the values dst[from:].
func FinishArray(dst []byte, from int) ([]byte, error) { return finishContainer(dst, from, Array) }

// FinishObject makes an object of dst[from:], which holds a string and a value
// for each member, in any order. Of members with one key, the last is kept.
func FinishObject(dst []byte, from int) ([]byte, error) {
	dst, _ = entries.Sort(dst, from, splitMember, compareKeys)
	return finishContainer(dst, from, Object)
}

func splitMember(members []byte) (key, rest []byte) {
	items := Items(members)
	key = items.Next().Bytes()
	items.Next()
	return key, items
}

// finishContainer takes items that are in their final order.
func finishContainer(dst []byte, from int, kind Kind) ([]byte, error) {
	end, count, height := len(dst), 0, 0
	for rest := Items(dst[from:]); len(rest) > 0; count++ {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(end-from-len(rest)))
		if kind == Object {
			rest.Next()
		}
		height = max(height, rest.Next().open().height)
	}
	if count <= maxScanned {
		dst = dst[:end]
	}
	switch {
	case height == MaxDepth:
		return nil, errDepth
	case len(dst)-from > MaxBytes:
		return nil, ErrSize
	}
	var buffer [2 * binary.MaxVarintLen32]byte
	return finish(dst, from, kind, binary.AppendUvarint(binary.AppendUvarint(buffer[:0], uint64(count)), uint64(height+1))), nil
}
