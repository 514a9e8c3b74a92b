package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/option"
)

// Size is a flag that holds a number of bytes.
type Size int64

// Set reads a size.
func (s *Size) Set(text string) error {
	size, err := option.ParseSize(text)
	if err == nil {
		*s = Size(size)
	}
	return err
}

func (s Size) String() string { return option.FormatSize(int64(s)) }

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
