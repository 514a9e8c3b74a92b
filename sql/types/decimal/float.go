package decimal

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/weirdb/weir/sql/sqlerr"
)

// FromFloat returns f to the digits that every float of its size in bits can
// hold: 6 for 32 and 15 for 64.
func FromFloat(f float64, size int) Decimal {
	digits := 15
	if size == 32 {
		digits = 6
	}
	var buffer [32]byte
	d, _ := Parse(strconv.AppendFloat(buffer[:0], f, 'g', digits, 64)) // every float is in range
	return d
}

// Float returns the nearest float of that size in bits. It is an error if that
// turns a finite value into an infinity, or any other value into zero.
func (d Decimal) Float(size int) (float64, error) {
	if d.IsNaN() {
		return math.NaN(), nil
	}
	var buffer [2 * smallDigits]byte
	text := d.AppendText(buffer[:0])
	f, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), size)
	if err == nil && (f != 0 || d.isZero()) {
		return f, nil
	}
	name := "double precision"
	if size == 32 {
		name = "real"
	}
	return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%.*s" is out of range for type %s`, maxQuoted, string(text), name)
}
