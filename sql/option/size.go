package option

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var sizePattern = regexp.MustCompile(`^(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})[\s\p{Zs}]*(?:b|([kmgt])(i|ib|b)?)?$`)

// ParseSize reads a number of bytes. KB, MB, GB and TB are powers of 1000. KiB and the
// like are powers of 1024, and so are the bare letters, as they are for Docker and Java.
func ParseSize(text string) (int64, error) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, errors.New("expected a size such as 256MiB, 1.5G or 512MB")
	}
	size, _ := new(big.Rat).SetString(parts[1]) // the pattern admits only decimals
	if parts[2] == "" && !size.IsInt() {
		return 0, errors.New("a fraction needs a unit, as in 1.5GiB")
	}
	base := big.NewRat(1024, 1)
	if parts[3] == "b" {
		base.SetInt64(1000)
	}
	if parts[2] != "" {
		for range strings.Index("kmgt", parts[2]) + 1 {
			size.Mul(size, base)
		}
	}
	whole := new(big.Int).Quo(size.Num(), size.Denom())
	if !whole.IsInt64() {
		return 0, errors.New("the size is too large")
	}
	return whole.Int64(), nil
}

// FormatSize rounds down, so that a size just under a limit does not print as the limit.
func FormatSize(bytes int64) string {
	size, unit := float64(bytes), ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return strconv.FormatFloat(math.Floor(size*100)/100, 'f', -1, 64) + unit
}
