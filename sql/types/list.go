package types

import (
	"encoding/binary"
	"slices"
)

// List is the raw bytes of a value that holds other values: its elements, end
// to end. This is stored format.
//
//	NULL element   0x00
//	any other      uvarint of 1 + its length | its raw bytes
//
// There is no count and no index. So the empty list has no bytes, two lists are
// joined by appending one to the other, and a run of elements is a list. Nothing
// depends on the elements' types, which may differ or be lists themselves.
//
//	for rest := List(raw); len(rest) > 0; {
//		element := rest.Next()
//	}
type List []byte

// Element is one value of a List. Raw is part of the list's own bytes.
type Element struct {
	Raw  []byte
	Null bool
}

// Next removes the first element, which must exist, and returns it.
func (l *List) Next() Element {
	header, at := uint64((*l)[0]), 1
	if header >= 0x80 {
		header, at = binary.Uvarint(*l)
	}
	end := at + int(max(header, 1)-1)
	e := Element{Raw: (*l)[at:end:end], Null: header == 0}
	*l = (*l)[end:]
	return e
}

// Len counts the elements, in time that grows with their number.
func (l List) Len() int {
	n := 0
	for ; len(l) > 0; n++ {
		l.Next()
	}
	return n
}

// Cut splits the list after n elements, or at its end.
func (l List) Cut(n int) (head, tail List) {
	for tail = l; n > 0 && len(tail) > 0; n-- {
		tail.Next()
	}
	return l[:len(l)-len(tail)], tail
}

// AppendElement adds e to the list with which dst ends.
func AppendElement(dst []byte, e Element) []byte {
	if e.Null {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(e.Raw))+1), e.Raw...)
}

// FinishElement lets an element be built in place. It makes one of the raw bytes
// that were appended to a list, dst[from:].
func FinishElement(dst []byte, from int) []byte {
	var header [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(header[:], uint64(len(dst)-from)+1)
	return slices.Insert(dst, from, header[:n]...)
}

// CompareElements is Compare for two elements of type t. NULL equals NULL, and
// follows every value.
func (t Type) CompareElements(a, b Element) int {
	switch {
	case a.Null && b.Null:
		return 0
	case a.Null:
		return +1
	case b.Null:
		return -1
	}
	return t.Compare(a.Raw, b.Raw)
}
