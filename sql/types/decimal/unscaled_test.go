package decimal

import (
	"math/big"
	"testing"
)

func TestUnscaledBytesAreTheShortestTwosComplement(t *testing.T) {
	one := big.NewInt(1)
	for bits := range uint(200) {
		for _, offset := range []int64{-1, 0, 1} {
			for _, sign := range []int64{-1, 1} {
				want := new(big.Int).Lsh(one, bits)
				want.Add(want, big.NewInt(offset)).Mul(want, big.NewInt(sign))
				d, err := Parse([]byte(want.String()))
				if err != nil {
					t.Fatal(err)
				}
				size := want.BitLen()/8 + 1
				if want.Sign() < 0 {
					size = new(big.Int).Not(want).BitLen()/8 + 1
				}
				for _, width := range []int{0, 16, 20} {
					out := d.AppendUnscaled([]byte{7}, width)[1:]
					got := new(big.Int).SetBytes(out)
					if out[0] >= 0x80 {
						got.Sub(got, new(big.Int).Lsh(one, uint(8*len(out))))
					}
					if got.Cmp(want) != 0 || len(out) != max(size, width) {
						t.Fatalf("%s in %d bytes is %x", want, width, out)
					}
				}
			}
		}
	}
}
