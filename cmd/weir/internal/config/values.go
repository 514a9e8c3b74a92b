package config

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Size is a flag that holds a number of bytes.
type Size int64

var sizePattern = regexp.MustCompile(`^(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})[\s\p{Zs}]*(?:b|([kmgt])(i|ib|b)?)?$`)

// Set reads a size. KB, MB, GB and TB are powers of 1000. KiB and the like are
// powers of 1024, and so are the bare letters, as they are for Docker and Java.
func (s *Size) Set(text string) error {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return errors.New("expected a size such as 256MiB, 1.5G or 512MB")
	}
	size, _ := new(big.Rat).SetString(parts[1]) // the pattern admits only decimals
	if parts[2] == "" && !size.IsInt() {
		return errors.New("a fraction needs a unit, as in 1.5GiB")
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
		return errors.New("the size is too large")
	}
	*s = Size(whole.Int64())
	return nil
}

// String rounds down, so that a size just under a limit does not print as the limit.
func (s Size) String() string {
	size, unit := float64(s), ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return strconv.FormatFloat(math.Floor(size*100)/100, 'f', -1, 64) + unit
}

// Type implements pflag.Value.
func (*Size) Type() string { return "size" }

// Duration is a flag that holds a length of time.
type Duration time.Duration

// Set reads a duration, which needs its unit and cannot be negative.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if err != nil || parsed < 0 {
		return errors.New("expected a duration such as 100ms, 20s or 1h30m")
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string { return time.Duration(d).String() }

// Type implements pflag.Value.
func (*Duration) Type() string { return "duration" }

// Count is a flag that holds a whole number. Unlike pflag's own, it does not read
// 010 as eight.
type Count int

// Set reads a count.
func (c *Count) Set(text string) error {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || n < 0 {
		return errors.New("expected a whole number such as 4")
	}
	*c = Count(n)
	return nil
}

func (c Count) String() string { return strconv.Itoa(int(c)) }

// Type implements pflag.Value.
func (*Count) Type() string { return "count" }

// Address is a flag that holds a host and a port.
type Address string

// Set reads an address. A port alone is one on the loopback interface.
func (a *Address) Set(text string) error {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("expected host:port, with a port of at most %d", math.MaxUint16)
	}
	*a = Address(text)
	return nil
}

func (a Address) String() string { return string(a) }

// Type implements pflag.Value.
func (*Address) Type() string { return "host:port" }
