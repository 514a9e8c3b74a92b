package json

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// epochOption has the name and the values that RisingWave documents, with
// 'second' and 'nano' added.
const epochOption = "timestamptz.handling.mode"

// epochMode says what a number means in a timestamp column. The zero epochMode
// accepts no number.
type epochMode struct {
	// nanos is the length of the unit, if it is declared.
	nanos int64
	// Otherwise the unit is the one that puts the instant between earliestGuess
	// and guessBefore, both in seconds. They are at most a factor of 1000 apart,
	// so only one unit can.
	guessBefore int64
}

const earliestGuess = 1e8 // in March 1973

var (
	// The default stops in 2286, which leaves a gap between the units: it refuses
	// milliseconds of 1972 rather than read them as seconds of 3871.
	defaultEpochMode = epochMode{guessBefore: 1e10}
	epochModes       = map[string]epochMode{
		"second": {nanos: 1e9}, "milli": {nanos: 1e6}, "micro": {nanos: 1e3}, "nano": {nanos: 1},
		"guess_number_unit": {guessBefore: 1e11},
		"utc_string":        {}, "utc_without_suffix": {},
	}
)

// Options are those of ENCODE JSON. Nil stands for the defaults.
type Options struct{ epoch epochMode }

// ReadOptions takes them from a clause.
func ReadOptions(list *option.List) *Options {
	if name := list.Choice(slices.Sorted(maps.Keys(epochModes)), epochOption); name != "" {
		return &Options{epochModes[name]}
	}
	return nil
}

func (o *Options) mode() epochMode {
	if o == nil {
		return defaultEpochMode
	}
	return o.epoch
}

// unit returns the nanoseconds in the unit of a number, or 0 if it is not known.
func (m epochMode) unit(n int64) int64 {
	if m.guessBefore == 0 {
		return m.nanos
	}
	for nanos, perSecond := int64(1e9), int64(1); nanos > 0; nanos, perSecond = nanos/1000, perSecond*1000 {
		if n >= earliestGuess*perSecond && (nanos == 1 || n < m.guessBefore*perSecond) {
			return nanos
		}
	}
	return 0
}

// whole is parse for the positive integers that need no rounding.
func (m epochMode) whole(n int64) (ts int64, ok bool) {
	high, micros := bits.Mul64(uint64(n), uint64(m.unit(n)/1000))
	return int64(micros), high == 0 && 0 < micros && micros <= datetime.MaxTimestamp && n > 0
}

// parse reads a JSON number as a timestamp.
func (m epochMode) parse(text []byte) (int64, error) {
	if m == (epochMode{}) {
		return 0, sqlerr.New(sqlerr.DatatypeMismatch, "%.200s is a number, but %s asks for strings", text, epochOption)
	}
	value, err := decimal.Parse(text)
	if err != nil || value.Sign() == 0 { // Zero is the same in every unit.
		return 0, err
	}
	n, _ := value.Trunc(0).Int64()
	nanos := m.unit(n)
	if nanos == 0 {
		return 0, ambiguous(text, "it could be seconds, milliseconds, microseconds or nanoseconds").
			WithHint("Declare the unit, as in ENCODE JSON (%s = 'milli').", epochOption)
	}
	if value, err = value.Mul(decimal.New(nanos, 3)); err != nil {
		return 0, err
	}
	ts, fits := value.Int64()
	if !fits || !datetime.InRange(ts) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range: %.200s", text)
	}
	return ts, nil
}
