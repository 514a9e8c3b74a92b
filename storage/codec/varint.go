package codec

import (
	"encoding/binary"
	"math/bits"
)

// These give and take the bytes that package binary does. Up to eight are handled as one
// word, since a loop over them ends where the processor cannot foresee.

const continues = 0x8080808080808080

func appendUvarint(dst []byte, v uint64) []byte {
	if v >= 1<<56 {
		return binary.AppendUvarint(dst, v)
	}
	n := (bits.Len64(v|1) + 6) / 7
	v = v&0x000000000fffffff | v&0x00fffffff0000000<<4
	v = v&0x00003fff00003fff | v&0x0fffc0000fffc000<<2
	v = v&0x007f007f007f007f | v&0x3f803f803f803f80<<1
	return binary.LittleEndian.AppendUint64(dst, v|continues&(1<<(8*uint(n-1)&63)-1))[:len(dst)+n]
}

func uvarint(src []byte) (v uint64, n int) {
	if len(src) < 8 {
		return binary.Uvarint(src)
	}
	v = binary.LittleEndian.Uint64(src)
	ends := ^v & continues
	if ends == 0 {
		return binary.Uvarint(src)
	}
	v &= (ends ^ (ends - 1)) &^ continues
	v = v&0x007f007f007f007f | v&0x7f007f007f007f00>>1
	v = v&0x00003fff00003fff | v&0x3fff00003fff0000>>2
	return v&0x000000000fffffff | v&0x0fffffff00000000>>4, bits.TrailingZeros64(ends)/8 + 1
}
