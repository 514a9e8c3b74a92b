package precise

import "math"

// exponentials returns e^|x| and e^-|x|, each divided by 2^k.
func exponentials(x float64) (up, down pair, k int) {
	up, k = scaledExp(pair{hi: math.Abs(x)})
	return up, pair{hi: math.Ldexp(1, -2*k)}.div(up), k
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	if size := math.Abs(x); !(size > tiny && size < expLimit) {
		return math.Sinh(x)
	}
	up, down, k := exponentials(x)
	return math.Copysign(math.Ldexp(up.add(down.neg()).hi, k-1), x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	if !(math.Abs(x) < expLimit) {
		return math.Cosh(x)
	}
	up, down, k := exponentials(x)
	return math.Ldexp(up.add(down).hi, k-1)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	if size := math.Abs(x); !(size > tiny && size < expLimit) {
		return math.Tanh(x)
	}
	up, down, _ := exponentials(x)
	return math.Copysign(up.add(down.neg()).div(up.add(down)).hi, x)
}

// area returns ln(x + √(x² + c)), for c = ±1.
func area(x, c float64) float64 {
	if x > 1/tiny {
		return log(x).add(ln2).hi
	}
	p := pair{hi: x}
	return p.mul(p).add(pair{hi: c}).sqrt().add(p).log().hi
}

// Asinh is the inverse of Sinh.
func Asinh(x float64) float64 {
	if !ordinary(x) || math.Abs(x) < tiny {
		return x
	}
	return math.Copysign(area(math.Abs(x), 1), x)
}

// Acosh is the inverse of Cosh.
func Acosh(x float64) float64 {
	if !ordinary(x) || x <= 1 {
		return math.Acosh(x)
	}
	return area(x, -1)
}

// Atanh is the inverse of Tanh.
func Atanh(x float64) float64 {
	if size := math.Abs(x); !(size > tiny && size < 1) {
		return math.Atanh(x)
	}
	return exactSum(1, x).div(exactSum(1, -x)).log().hi / 2
}
