package types

import "slices"

// Reshapes reports whether two types differ only in which fields their structs have, at
// any depth, and in their order. lossless is set if to has every field of from.
func Reshapes(from, to Type) (ok, lossless bool) {
	switch {
	case from == to:
		return true, true
	case from.IsArray() && to.IsArray():
		return Reshapes(from.Elem(), to.Elem())
	case from.IsMap() && to.IsMap() && from.Key() == to.Key():
		return Reshapes(from.Value(), to.Value())
	case !from.IsStruct() || !to.IsStruct():
		return false, false
	}
	ok, lossless = true, true
	for _, f := range from.Fields() {
		if i := to.fieldIndex(f.Name); i >= 0 {
			fits, whole := Reshapes(f.Type, to.Part(i))
			ok, lossless = ok && fits, lossless && whole
		} else {
			lossless = false
		}
	}
	return ok, lossless
}

func (t Type) fieldIndex(name string) int {
	return slices.IndexFunc(t.Fields(), func(f Field) bool { return f.Name == name })
}

// Reshape appends a value as one of another type, for which Reshapes holds. Fields go by
// their names, and a new one is NULL.
func Reshape(dst, raw []byte, from, to Type) []byte {
	if from == to {
		return append(dst, raw...)
	}
	if !to.IsStruct() {
		for i, rest := 0, List(raw); len(rest) > 0; i++ {
			dst = reshapeElement(dst, rest.Next(), from.Part(i), to.Part(i))
		}
		return dst
	}
	for _, f := range to.Fields() {
		if i := from.fieldIndex(f.Name); i >= 0 {
			_, rest := List(raw).Cut(i)
			dst = reshapeElement(dst, rest.Next(), from.Part(i), f.Type)
		} else {
			dst = AppendElement(dst, Element{Null: true})
		}
	}
	return dst
}

func reshapeElement(dst []byte, e Element, from, to Type) []byte {
	if e.Null || from == to {
		return AppendElement(dst, e)
	}
	return FinishElement(Reshape(dst, e.Raw, from, to), len(dst))
}
