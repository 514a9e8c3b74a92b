// Package precise computes elementary functions to the nearest
// float64. It is not part of weir's public API.
//
// Package math is quicker, but its last digits differ from PostgreSQL's, and
// from one processor to another. A view must compute the same value again when
// it retracts a row, even after its data has moved to another machine.
package precise

import "math"

// Exp returns e^x.
func Exp(x float64) float64 {
	if !(math.Abs(x) < expLimit) {
		return math.Exp(x)
	}
	return exp(pair{hi: x})
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return math.Log(x)
	}
	return log(x).hi
}

// Log10 returns the logarithm of x to base 10.
func Log10(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return math.Log(x)
	}
	return log(x).div(ln10).hi
}

// Cbrt returns the cube root of x.
func Cbrt(x float64) float64 {
	if !ordinary(x) {
		return x
	}
	return math.Copysign(exp(log(math.Abs(x)).div(pair{hi: 3})), x)
}

// ordinary reports whether x is finite and not zero.
func ordinary(x float64) bool { return math.Abs(x) > 0 && !math.IsInf(x, 0) }

// Pow returns x^y, with the special cases of math.Pow.
func Pow(x, y float64) float64 {
	size := math.Abs(x)
	if !(size > 0) || math.IsInf(x, 0) || x < 0 && y != math.Trunc(y) || y == 2 {
		return math.Pow(x, y)
	}
	power := log(size)
	if !(math.Abs(power.hi*y) < expLimit) {
		return math.Pow(x, y)
	}
	result := exp(power.mul(pair{hi: y}))
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}

// expLimit is an exponent beyond which the result is zero or infinite.
const expLimit = 1000

// pair is the number hi + lo, of about 104 bits. hi is the float nearest to it.
type pair struct{ hi, lo float64 }

var (
	one  = pair{hi: 1}
	ln2  = pair{0x1.62e42fefa39efp-1, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10 = log(10)
)

func exactSum(a, b float64) pair {
	sum := a + b
	part := sum - a
	return pair{sum, (a - (sum - part)) + (b - part)}
}

func (a pair) add(b pair) pair {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+(a.lo+b.lo))
}

func (a pair) mul(b pair) pair {
	product := float64(a.hi * b.hi) // the conversion forbids fusing it with a later sum
	return exactSum(product, math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, math.FMA(a.hi, b.hi, -product))))
}

func (a pair) div(b pair) pair {
	quotient := a.hi / b.hi
	return exactSum(quotient, a.add(b.mul(pair{hi: -quotient})).hi/b.hi)
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

func (a pair) sqrt() pair {
	root := pair{hi: math.Sqrt(a.hi)}
	if root.hi == 0 {
		return root
	}
	return exactSum(root.hi, a.add(root.mul(root).neg()).hi/(2*root.hi))
}

func (a pair) log() pair { return log(a.hi).add(pair{hi: a.lo / a.hi}) }

// terms of either series leave an error below 2^-80 over its reduced range.
const terms = 19

// The coefficients 1/n! and 1/(2n+1).
var expSeries, atanhSeries = func() (e, a [terms]pair) {
	e[0], a[0] = pair{hi: 1}, pair{hi: 1}
	for n := 1; n < terms; n++ {
		e[n], a[n] = e[n-1].div(pair{hi: float64(n)}), a[0].div(pair{hi: float64(2*n + 1)})
	}
	return e, a
}()

func polynomial(coefficients *[terms]pair, x pair) (sum pair) {
	for n := terms - 1; n >= 0; n-- {
		sum = sum.mul(x).add(coefficients[n])
	}
	return sum
}

func exp(x pair) float64 {
	m, k := scaledExp(x)
	return math.Ldexp(m.hi, k)
}

// scaledExp uses e^x = 2^k × e^(x - k ln 2).
func scaledExp(x pair) (_ pair, k int) {
	n := math.Round(x.hi / math.Ln2)
	return polynomial(&expSeries, x.add(ln2.mul(pair{hi: -n}))), int(n)
}

// log uses ln(2^k × m) = k ln 2 + 2 atanh((m-1) / (m+1)), with m near 1.
func log(x float64) pair {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	z := pair{hi: m - 1}.div(exactSum(m, 1))
	return polynomial(&atanhSeries, z.mul(z)).mul(z.add(z)).add(ln2.mul(pair{hi: float64(k)}))
}
