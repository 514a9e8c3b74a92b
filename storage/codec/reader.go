package codec

import "encoding/binary"

// AppendSized appends b after its length, for Reader.Sized to read.
func AppendSized(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// Reader takes a stored value apart. Past the end, or once something fails to
// decode, it yields zeros, so a caller reads on and checks Err once.
type Reader struct {
	rest    []byte
	damaged bool
}

// NewReader reads stored.
func NewReader(stored []byte) Reader { return Reader{rest: stored} }

// Uint reads what binary.AppendUvarint wrote.
func (r *Reader) Uint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		v := uint64(r.rest[0])
		r.rest = r.rest[1:]
		return v
	}
	v, n := uvarint(r.rest)
	if n <= 0 {
		r.rest, r.damaged = nil, true
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Sized reads what AppendSized wrote, without copying it.
func (r *Reader) Sized() []byte {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.rest, r.damaged = nil, true
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Rest returns what has not been read.
func (r *Reader) Rest() []byte { return r.rest }

// Err returns ErrCorrupt if anything failed to decode.
func (r *Reader) Err() error {
	if r.damaged {
		return ErrCorrupt
	}
	return nil
}
