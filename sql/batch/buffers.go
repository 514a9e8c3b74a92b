package batch

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// A batch goes to another node as its buffers, each after its length in 4 bytes: the ops,
// and then for each column its validity, its data and, if it has them, its offsets.

var errBuffers = errors.New("a batch from another node does not fit its columns")

// AppendBuffers appends the batch to dst.
func (b *Batch) AppendBuffers(dst []byte) []byte {
	dst = appendBuffer(dst, b.Ops)
	for _, c := range b.Columns {
		if dst = appendBuffer(appendBuffer(dst, c.valid), c.data); c.width == 0 {
			dst = appendBuffer(dst, c.offsets)
		}
	}
	return dst
}

// SetBuffers replaces the rows with those that AppendBuffers gave for a batch of the same
// types. After an error the batch cannot be used.
func (b *Batch) SetBuffers(src []byte) error {
	ok := cutBuffer(&b.Ops, &src)
	for _, c := range b.Columns {
		c.length = b.Len()
		if ok = ok && cutBuffer(&c.valid, &src) && cutBuffer(&c.data, &src); c.width > 0 {
			ok = ok && len(c.data) == c.length*c.width
		} else {
			ok = ok && cutBuffer(&c.offsets, &src) && len(c.offsets) == c.length+1 && int(c.offsets[c.length]) == len(c.data)
		}
	}
	if !ok || len(src) > 0 {
		return errBuffers
	}
	return nil
}

func bytesOf[T Op | byte | int32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

func appendBuffer[T Op | byte | int32](dst []byte, values []T) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(values))), bytesOf(values)...)
}

func cutBuffer[T Op | byte | int32](into *[]T, src *[]byte) bool {
	if len(*src) < 4 {
		return false
	}
	count, rest := int(binary.LittleEndian.Uint32(*src)), (*src)[4:]
	if count*int(unsafe.Sizeof(T(0))) > len(rest) {
		return false
	}
	*into = slices.Grow((*into)[:0], count)[:count]
	*src = rest[copy(bytesOf(*into), rest):]
	return true
}
