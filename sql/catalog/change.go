package catalog

import (
	"bytes"
	"encoding/binary"
)

// Change is what a table that follows another database is told with each row, in a hidden
// column. It is stored up to its place.
//
//	partition uint32 | time uint64 | sequence uint64 | a uint16 for each unavailable column
//
// A delete whose key is NULL is a TRUNCATE. It arrives in one partition, and is ordered
// against the rows of the others by time and sequence.
type Change []byte

const changePlaceBytes = 20

// AppendChange starts a Change. Time and sequence place it in the upstream log, or are 0.
func AppendChange(dst []byte, partition int32, time, sequence uint64) Change {
	dst = binary.BigEndian.AppendUint32(dst, uint32(partition))
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, time), sequence)
}

// Without adds a column whose value has not changed, and was not sent.
func (c Change) Without(column int) Change { return binary.BigEndian.AppendUint16(c, uint16(column)) }

// Partial reports whether any column is unavailable.
func (c Change) Partial() bool { return len(c) > changePlaceBytes }

// Lacks reports whether a column is unavailable.
func (c Change) Lacks(column int) bool {
	for at := changePlaceBytes; at < len(c); at += 2 {
		if int(binary.BigEndian.Uint16(c[at:])) == column {
			return true
		}
	}
	return false
}

// Place returns the Change without its columns.
func (c Change) Place() Change { return c[:min(len(c), changePlaceBytes)] }

// Later reports whether c is further on in the upstream log. The empty Change is before all.
func (c Change) Later(other Change) bool {
	return len(c) > 0 && (len(other) == 0 || bytes.Compare(c[4:changePlaceBytes], other[4:changePlaceBytes]) > 0)
}

// Overtakes reports whether c is Later than a change of another partition. Within one, the
// order of arrival is the truth.
func (c Change) Overtakes(other Change) bool {
	return len(other) > 0 && c.Later(other) && !bytes.Equal(c[:4], other[:4])
}
