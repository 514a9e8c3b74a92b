package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestVarintsAreThoseOfPackageBinary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for shift := range 65 {
		for _, v := range []uint64{1<<shift - 1, 1 << shift, r.Uint64() >> shift} {
			got := appendUvarint([]byte{7}, v)
			if want := binary.AppendUvarint([]byte{7}, v); !bytes.Equal(got, want) {
				t.Fatalf("%d is %x, want %x", v, got, want)
			}
			got = binary.LittleEndian.AppendUint64(got[1:], r.Uint64())
			for end := range len(got) + 1 {
				want, size := binary.Uvarint(got[:end])
				if back, n := uvarint(got[:end]); back != want || n != size {
					t.Fatalf("%x reads as %d in %d bytes, want %d in %d", got[:end], back, n, want, size)
				}
			}
		}
	}
}
