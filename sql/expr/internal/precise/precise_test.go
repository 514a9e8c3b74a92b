package precise

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/weirdb/weir/sql/types/decimal"
)

// Package decimal reaches the same functions by other means, to any precision.
func TestResultsAreTheNearestFloats(t *testing.T) {
	exact := func(x float64) decimal.Decimal {
		d, _ := decimal.Parse(strconv.AppendFloat(nil, x, 'f', 120, 64))
		return d
	}
	check := func(name string, x, y, got float64) func(decimal.Decimal, error) {
		return func(d decimal.Decimal, err error) {
			if want, _ := d.Float(64); err != nil || got != want {
				t.Errorf("%s of %v, %v: got %v, want %v, %v", name, x, y, got, want, err)
			}
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		x, y := 1+math.Ldexp(r.Float64()-0.5, -r.IntN(30)), 40*r.Float64()-20
		x = math.Ldexp(x, r.IntN(15)-7)
		check("exp", y, 0, Exp(y))(exact(y).Exp())
		check("log", x, 0, Log(x))(exact(x).Ln())
		check("pow", x, y, Pow(x, y))(exact(x).Pow(exact(y)))
	}
}

func TestEdges(t *testing.T) {
	for i, c := range [][2]float64{
		{Pow(8, 1.0/3), 2}, {Pow(10, 22), 1e22}, {Pow(-2, -3), -0.125}, {Pow(1, 1e308), 1}, {Pow(2, -1074), 5e-324},
		{Pow(2, 1024), math.Inf(1)}, {Exp(-800), 0}, {Exp(0), 1}, {Log(1), 0}, {Log(5e-324), -1074 * math.Ln2},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}
