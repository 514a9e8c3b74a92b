package json

import "github.com/weirdb/weir/sql/types"

// Splitter finds members of an object, for an envelope whose parts have decoders of their own.
type Splitter struct {
	d Decoder
	// found has a bit for each name that the last object had.
	found uint64
}

// Split checks the syntax of an object, and sets the part for each name to that member's
// text: nil if it is null or absent. Names are compared as they are written.
func (s *Splitter) Split(object []byte, names []string, parts [][]byte) error {
	d := &s.d
	clear(parts)
	d.subject, s.found = "the record", 0
	d.load(object)
	at, err := d.findObject()
	if err != nil {
		return err
	}
	for at = skipSpace(d.data, at+1); d.data[at] != '}'; {
		name, start := d.skipKey(at)
		if at = start; start >= 0 {
			at = d.skipValue(start, 1)
		}
		if at < 0 {
			return d.syntaxError()
		}
		for i := range names {
			if names[i] != string(name) {
				continue
			}
			s.found |= 1 << i
			if parts[i] = object[start:at]; d.data[start] == 'n' {
				parts[i] = nil
			}
		}
		if at = skipSpace(d.data, at); d.data[at] == ',' && d.data[skipSpace(d.data, at+1)] != '}' {
			at = skipSpace(d.data, at+1)
		} else if d.data[at] != '}' {
			d.fail(at, "a comma and a key, or }")
			return d.syntaxError()
		}
	}
	return d.checkEnd(at + 1)
}

// Has reports whether the last object had a member for the name at an index, even if null.
func (s *Splitter) Has(name int) bool { return s.found&(1<<name) != 0 }

// Capacity returns the bytes that the buffer occupies.
func (s *Splitter) Capacity() int { return cap(s.d.data) }

// Release lets go of it.
func (s *Splitter) Release() { s.d.data = nil }

// Reading converts a column's values, or an array's elements, where an envelope has its own
// spelling for them. text is a value that is not null, or the contents of a string if quoted.
// What it does not take is converted as usual.
type Reading func(dst []byte, t types.Type, text []byte, quoted bool) (_ []byte, taken bool, _ error)

// Reinterpret gives a column a Reading, or with nil takes it away.
func (d *Decoder) Reinterpret(column int, reading Reading) {
	f := &d.fields[column]
	if f.reading, f.direct = reading, (direct{}); reading == nil {
		f.direct = directFor(f.Column, d.depth)
	}
}

// Reinterpret is that of Decoder.
func (d *KeyDecoder) Reinterpret(column int, reading Reading) { d.object.Reinterpret(column, reading) }

func (d *Decoder) reinterpret(dst []byte, t types.Type, text []byte) (_ []byte, taken bool, err error) {
	if text[0] != '"' {
		return d.reading(dst, t, text, false)
	}
	if d.unescaped, err = unescape(d.unescaped[:0], text[1:len(text)-1]); err != nil {
		return nil, false, err
	}
	return d.reading(dst, t, d.unescaped, true)
}
