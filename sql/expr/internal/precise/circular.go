package precise

import "math"

// Unit is what angles are measured in.
type Unit int

// The units. In degrees, the angles that have simple results give them exactly.
const (
	Radians Unit = iota
	Degrees
)

const (
	// π/2 in three parts, which reduce an angle up to reducible without loss.
	halfPi1   = 0x1.921fb54442d18p+0
	halfPi2   = 0x1.1a62633145c07p-54
	halfPi3   = math.Pi/2 - halfPi1 - halfPi2
	reducible = 1 << 40
	// tiny is a number whose square is lost beside 1.
	tiny = 0x1p-30
)

var degree = pair{halfPi1, halfPi2}.div(pair{hi: 90})

// The coefficients of sin x / x and of cos x, in x².
var sinSeries, cosSeries = func() (s, c [terms]pair) {
	s[0], c[0] = one, one
	for n := 1; n < terms; n++ {
		c[n] = s[n-1].div(pair{hi: float64(-2 * n)})
		s[n] = c[n].div(pair{hi: float64(2*n + 1)})
	}
	return s, c
}()

func (u Unit) sincos(x float64) (sin, cos pair) {
	var rest pair
	var quarters float64
	switch {
	case u == Degrees && !math.IsInf(x, 0):
		x = math.Mod(x, 360)
		quarters = math.Round(x / 90)
		rest = pair{hi: x - 90*quarters}.mul(degree)
	case math.Abs(x) < reducible:
		quarters = math.Round(x / halfPi1)
		rest = pair{hi: x}
		for _, part := range [...]float64{halfPi1, halfPi2, halfPi3} {
			rest = rest.add(pair{hi: part}.mul(pair{hi: -quarters}))
		}
	default:
		sin.hi, cos.hi = math.Sincos(x)
		return sin, cos
	}
	square := rest.mul(rest)
	sin, cos = polynomial(&sinSeries, square).mul(rest), polynomial(&cosSeries, square)
	for range int64(quarters) & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// Sin returns the sine of x.
func (u Unit) Sin(x float64) float64 {
	sin, _ := u.sincos(x)
	if sin.hi == 0 && (u == Radians || math.Mod(x, 360) == 0) {
		return math.Copysign(0, x)
	}
	return unsignedZero(sin.hi)
}

// Cos returns the cosine of x.
func (u Unit) Cos(x float64) float64 {
	_, cos := u.sincos(x)
	return unsignedZero(cos.hi)
}

// Tan returns the tangent of x.
func (u Unit) Tan(x float64) float64 {
	if u == Radians && x == 0 {
		return x
	}
	return ratio(u.sincos(x))
}

// Cot returns the cotangent of x.
func (u Unit) Cot(x float64) float64 {
	if x == 0 {
		return 1 / x
	}
	sin, cos := u.sincos(x)
	return ratio(cos, sin)
}

func unsignedZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

func ratio(a, b pair) float64 {
	if rough := a.hi / unsignedZero(b.hi); !ordinary(rough) {
		return unsignedZero(rough)
	}
	return a.div(b).hi
}

// Asin returns the angle whose sine is x.
func (u Unit) Asin(x float64) float64 { return u.angle(pair{hi: x}, complement(x)) }

// Acos returns the angle whose cosine is x.
func (u Unit) Acos(x float64) float64 { return u.angle(complement(x), pair{hi: x}) }

// Atan2 returns the angle of the point (x, y).
func (u Unit) Atan2(y, x float64) float64 { return u.angle(pair{hi: y}, pair{hi: x}) }

func complement(x float64) pair { return exactSum(1, x).mul(exactSum(1, -x)).sqrt() }

// angle turns the point back by a first guess. What is left is its own tangent.
func (u Unit) angle(y, x pair) float64 {
	guess := pair{hi: math.Atan2(y.hi, x.hi)}
	if !ordinary(guess.hi) {
		return guess.hi
	}
	sin, cos := Radians.sincos(guess.hi)
	if math.IsInf(x.hi, 0) || math.IsInf(y.hi, 0) {
		x, y = direction(x.hi), direction(y.hi)
	}
	if left := y.mul(cos).add(x.mul(sin).neg()).hi / x.mul(cos).add(y.mul(sin)).hi; math.Abs(left) < tiny*math.Abs(guess.hi) {
		guess = exactSum(guess.hi, left)
	}
	if u == Degrees {
		return guess.div(degree).hi
	}
	return guess.hi
}

// direction scales a coordinate of a point that lies at infinity.
func direction(x float64) pair {
	if math.IsInf(x, 0) {
		return pair{hi: math.Copysign(1, x)}
	}
	return pair{}
}
