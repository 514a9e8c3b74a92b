package json

import (
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/decimal"
)

// direct says which spelling a column takes without conversion. It is a short
// cut and never a rule: it gives what convert would, or declines.
type direct struct {
	spelling spelling
	// limit is an integer's greatest value, or a text's greatest length.
	limit uint64
}

type spelling uint8

const (
	noSpelling spelling = iota
	plainText
	plainInteger
	plainTimestamp
	plainDouble
	plainNumeric
	plainBool
	plainStruct
)

func directFor(c catalog.Column, depth int) direct {
	// What is declined is read again, which at every level would double the work.
	if c.Type.IsStruct() && depth == 1 {
		return direct{spelling: plainStruct}
	}
	switch c.Type {
	case types.Text:
		if c.Modifier.Set {
			return direct{plainText, uint64(c.Modifier.Size)}
		}
		return direct{plainText, math.MaxInt64}
	case types.Int16, types.Int32, types.Int64:
		return direct{plainInteger, math.MaxInt64 >> (64 - 8*c.Type.Width())}
	case types.Timestamp, types.Timestamptz:
		if !c.Modifier.Set || c.Modifier.Size >= 6 {
			return direct{spelling: plainTimestamp}
		}
	case types.Float64:
		return direct{spelling: plainDouble}
	case types.Numeric:
		return direct{spelling: plainNumeric}
	case types.Bool:
		return direct{spelling: plainBool}
	}
	return direct{}
}

// appendRun takes the value of k, which is at an offset, and goes on for as long
// as the next key is predicted, its field is unclaimed and its value is null or
// direct. It returns the last key whose value it took, and the offset after that
// value. Most records are a single run, so the usual spellings are written out
// here rather than called.
func (d *Decoder) appendRun(k *key, at int, into []*batch.Column) (last *key, lastEnd int) {
	for p := d.padded(); ; {
		f, end := k.field, 0
		switch c := into[f.index]; f.spelling {
		case plainText:
			if p.byte(at) != '"' {
				break
			}
			if c != nil && hasVectors {
				// With room for the rest of the record, one pass scans the string and copies it.
				if buffer := c.Buffer(); cap(buffer)-len(buffer) >= d.length-at+vectorBytes {
					n := copyPlain(&buffer[:len(buffer)+1][len(buffer)], p.pointer(at+1))
					if p.byte(at+1+n) == '"' && uint64(n) <= f.limit {
						c.Finish(buffer[:len(buffer)+n])
						end = at + n + 2
						break
					}
				}
			}
			if end = p.skipPlain(at+1) + 1; p.byte(end-1) != '"' {
				end = d.skipUnescaped(at)
			}
			if uint64(end-at-2) > f.limit {
				end = 0
			} else if c != nil {
				c.AppendRaw(d.data[at+1 : end-1])
			}
		case plainInteger:
			n, count := p.digits(at)
			if after := p.byte(at + count); count > 0 && n <= f.limit && (after == ',' || after == '}') && (count == 1 || p.byte(at) != '0') {
				appendFixed(c, n, f.width)
				end = at + count
			} else {
				end = d.appendNumber(f, c, at)
			}
		case plainTimestamp:
			if p.byte(at) != '"' {
				end = d.appendNumber(f, c, at)
			} else {
				end = d.appendTimestamp(f, c, at+1)
			}
		case plainDouble, plainNumeric:
			end = d.appendNumber(f, c, at)
		case plainStruct:
			end = d.appendStruct(f, c, at)
		case plainBool:
			if p.has(at, "true") {
				appendFixed(c, 1, 1)
				end = at + len("true")
			} else if p.has(at, "false") {
				appendFixed(c, 0, 1)
				end = at + len("false")
			}
		}
		switch {
		case end > 0:
			f.group.appended |= f.bit
		case p.has(at, "null"):
			end = at + len("null")
		default:
			return last, lastEnd
		}
		f.claim, last, lastEnd = d.serial+k.exact, k, end

		if k = last.next[0]; k == nil || len(k.text) > keyWordBytes || !k.startsAt(p, end) {
			if p.byte(end) == '}' {
				return last, end
			}
			k = d.predict(last, end)
		}
		if k == nil || k.field == nil || k.field.claim >= d.serial {
			return last, end
		}
		at = end + len(k.text)
	}
}

// minute is the text with which a field's last timestamp began, and the time that it stands for.
// Events come about in order, so the next mostly begins the same.
type minute struct {
	text  [minuteBytes]byte
	start int64
}

var firstMinute = minute{text: [minuteBytes]byte([]byte("1970-01-01T00:00"))}

// appendTimestamp takes the contents of a string in ISO's layout. It returns the offset after
// the string, or 0 if it declines.
func (d *Decoder) appendTimestamp(f *field, c *batch.Column, at int) (end int) {
	text := (*[minuteBytes]byte)(d.data[at:])
	micros, end := d.padded().seconds(at + minuteBytes)
	if end > 0 && *text == f.minute.text {
		appendFixed(c, uint64(f.minute.start+micros), 8)
		return end
	}
	local, offset, n := datetime.ScanISO(d.data[at:])
	if n == 0 || d.data[at+n] != '"' {
		return 0
	}
	if end > 0 {
		f.minute = minute{*text, local - micros}
	}
	appendFixed(c, uint64(local-offset), 8)
	return at + n + 1
}

// skipUnescaped returns the offset after a valid string without escapes, or 0.
func (s *scanner) skipUnescaped(at int) int {
	if end, escaped := s.skipString(at); end > 0 && !escaped {
		return end
	}
	return 0
}

// appendNumber takes a number of few digits and no exponent. It returns the
// offset after it, or 0 if it declines.
func (d *Decoder) appendNumber(f *field, c *batch.Column, at int) (end int) {
	n, scale, end := d.padded().decimal(at)
	if end == 0 {
		return 0
	}
	switch magnitude := uint64(max(n, -n)); f.spelling {
	case plainInteger:
		if scale != 0 || magnitude > f.limit {
			return 0
		}
		appendFixed(c, uint64(n), f.width)
	case plainTimestamp:
		ts, ok := d.epoch.whole(n)
		if scale != 0 || !ok {
			return 0
		}
		appendFixed(c, uint64(ts), 8)
	case plainDouble:
		if magnitude > 1<<53 || n == 0 && d.data[at] == '-' {
			return 0
		}
		// Both operands are exact, so the quotient is correctly rounded.
		appendFixed(c, math.Float64bits(float64(n)/float64(powersOfTen[scale])), 8)
	default:
		value := decimal.New(n, scale)
		if f.Modifier.Set {
			var err error
			if value, err = value.Fit(f.Modifier.Size, f.Modifier.Scale); err != nil {
				return 0
			}
		}
		if c != nil {
			c.Finish(value.Pack(c.Buffer()))
		}
	}
	return end
}

// appendFixed appends the low bytes of raw.
func appendFixed(c *batch.Column, raw uint64, width int) {
	if c != nil {
		buffer := c.Buffer()
		c.Finish(binary.LittleEndian.AppendUint64(buffer, raw)[:len(buffer)+width])
	}
}
