package decimal

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

func parse(t testing.TB, text string) Decimal {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return d
}

// random favours coefficients near the edges of 64 and 128 bits.
func random(r *rand.Rand) (string, *big.Rat) {
	c := new(big.Int)
	switch r.IntN(4) {
	case 0:
		c.Lsh(big.NewInt(1), []uint{0, 63, 64, 127, 128}[r.IntN(5)]).Add(c, big.NewInt(r.Int64N(3)-1))
	case 1:
		c.Mul(bigPow10(r.IntN(90)), big.NewInt(r.Int64N(10))).Add(c, big.NewInt(r.Int64N(3)-1))
	default:
		for range r.IntN(45) {
			c.Mul(c, big.NewInt(10)).Add(c, big.NewInt(r.Int64N(10)))
		}
	}
	if r.IntN(2) == 0 {
		c.Neg(c)
	}
	scale := r.IntN([]int{1, 4, 40, 140}[r.IntN(4)])
	exact := new(big.Rat).SetFrac(c, bigPow10(scale))
	return exact.FloatString(scale), exact
}

// rounded prints r at a scale, with halves away from zero and no negative zero.
func rounded(r *big.Rat, scale int) string {
	s := r.FloatString(scale)
	if strings.Trim(s, "-0.") == "" {
		return strings.TrimPrefix(s, "-")
	}
	return s
}

func TestAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		aText, x := random(r)
		bText, y := random(r)
		a, b := parse(t, aText), parse(t, bText)
		check := func(op string, exact *big.Rat, scale int) func(Decimal, error) {
			return func(got Decimal, err error) {
				if want := rounded(exact, scale); err != nil || got.String() != want {
					t.Fatalf("%s %s %s = %s, %v; want %s", aText, op, bText, got, err, want)
				}
			}
		}
		wider, scale := max(a.Scale(), b.Scale()), r.IntN(50)
		check("pack", x, a.Scale())(Unpack(a.Pack(nil)), nil)
		check("wire", x, a.Scale())(ParseWire(a.AppendWire(nil)))
		check("round", x, scale)(a.Round(scale), nil)
		check("floor", new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())), 0)(a.Floor(), nil)
		check("+", new(big.Rat).Add(x, y), wider)(a.Add(b))
		check("-", new(big.Rat).Sub(x, y), wider)(a.Sub(b))
		check("*", new(big.Rat).Mul(x, y), a.Scale()+b.Scale())(a.Mul(b))
		if y.Sign() != 0 {
			exact := new(big.Rat).Quo(x, y)
			q, err := a.Div(b)
			check("/", exact, q.Scale())(q, err)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(exact.Num(), exact.Denom()))
			check("%", whole.Sub(x, whole.Mul(whole, y)), wider)(a.Mod(b))
		}
		aKey, bKey := a.AppendKey(nil), b.AppendKey(nil)
		if want := x.Cmp(y); a.Cmp(b) != want || bytes.Compare(aKey, bKey) != want || want != 0 && bytes.HasPrefix(aKey, bKey) {
			t.Fatalf("%s and %s are misordered: keys %x and %x", a, b, aKey, bKey)
		}
		if padded := a.Round(a.Scale() + scale).AppendKey(nil); !bytes.Equal(aKey, padded) {
			t.Fatalf("%s has keys %x and %x", a, aKey, padded)
		}
	}
}

func TestOrderOfExtremes(t *testing.T) {
	texts := strings.Fields("-inf -1e131071 -1e77 -1e76 -1 -1e-48 -1e-16383 0 1e-16383 1e-48 1e-47 1 1.01 1e75 1e76 1e131071 inf nan")
	for i := 1; i < len(texts); i++ {
		a, b := parse(t, texts[i-1]), parse(t, texts[i])
		if a.Cmp(b) >= 0 || b.Cmp(Unpack(b.Pack(nil))) != 0 || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) >= 0 {
			t.Errorf("%s is not before %s", texts[i-1], texts[i])
		}
	}
}

func TestEncodingsAreStable(t *testing.T) {
	for _, c := range [][4]string{
		{"0", "00", "80", "0000000000000000"},
		{"-12.50", "82e204", "4de69b", "0002000040000002000c1388"},
		{"1e-200", "7dc80001", "817fff3914", "0001ffce000000c80001"},
		{"NaN", "7f", "ff", "00000000c0000000"},
		{"-Infinity", "fe", "01", "00000000f0000000"},
	} {
		d := parse(t, c[0])
		got := [4]string{c[0], hex.EncodeToString(d.Pack(nil)), hex.EncodeToString(d.AppendKey(nil)), hex.EncodeToString(d.AppendWire(nil))}
		if got != c {
			t.Errorf("got %v, want %v", got, c)
		}
	}
}

func outcome(d Decimal, err error) string {
	if err != nil {
		return string(sqlerr.From(err).Code)
	}
	return d.String()
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" +1.50\n": "1.50", "-0.0": "0.0", ".5": "0.5", "5.": "5", "1.5E3": "1500", "15e-3": "0.015",
		"1_000.0_1": "1000.01", "0e999999": "0", "-INF": "-Infinity",
		"": "22P02", ".": "22P02", "1e": "22P02", "1 2": "22P02", "1__0": "22P02", "_1": "22P02", "-nan": "22P02",
		"1e131072": "22003", "1e-16384": "22003", "0e99999999999999999999": "22003",
	} {
		if got := outcome(Parse([]byte(text))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	wire := func(s string) (Decimal, error) {
		b, _ := hex.DecodeString(s)
		return ParseWire(b)
	}
	huge := parse(t, "9e131071")
	nearOne, _ := one.Add(parse(t, "1e-16383"))
	for i, c := range [][2]string{
		{outcome(huge.Add(huge)), "22003"},
		{outcome(huge.Round(-MaxIntegerDigits).Checked()), "22003"},
		{outcome(nearOne.Pow(huge)), "22003"},
		{outcome(one.Pow(huge)), "1.0000000000000000"},
		{outcome(huge.Pow(FromInt64(2))), "22003"},
		{outcome(huge.Exp()), "22003"},
		{outcome(huge.Ln()), "301804.32794839990"},
		{outcome(parse(t, "1").Div(Decimal{})), "22012"},
		{outcome(parse(t, "99.994").Fit(4, 2)), "99.99"},
		{outcome(parse(t, "99.995").Fit(4, 2)), "22003"},
		{outcome(parse(t, "1250").Fit(2, -2)), "1300"},
		{outcome(Inf(1).Fit(4, 2)), "22003"},
		{outcome(FromInt128(-1<<63, 0), nil), "-170141183460469231731687303715884105728"},
		{outcome(wire("0001")), "22P03"},
		{outcome(wire("00010000000000002710")), "22P03"},
		{outcome(wire("0000000012340000")), "22P03"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %.50s, want %s", i, c[0], c[1])
		}
	}
}

func TestSmallValuesDoNotAllocate(t *testing.T) {
	text, buffer := []byte("-12345678901234567890.125"), make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(10, func() {
		d, _ := Parse(text)
		d, _ = d.Mul(New(908, 3))
		d, _ = d.Add(FromInt128(3, 7))
		d, _ = d.Div(FromInt64(1_000_003))
		d, _ = Unpack(d.Pack(buffer)).Fit(30, 4)
		d.AppendWire(d.AppendKey(d.AppendText(buffer)))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
