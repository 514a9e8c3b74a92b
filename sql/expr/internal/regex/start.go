package regex

import (
	"regexp/syntax"
	"unicode/utf8"
)

// starters has the bytes with which a match can begin, anywhere but at the start of the text.
// It errs on the side of having one.
type starters [256]bool

// startersOf returns nil if a match may be empty, or may begin with a back reference.
func (m *machine) startersOf() *starters {
	var s starters
	seen := make([]bool, len(m.program.Inst))
	for open := []uint32{uint32(m.program.Start)}; len(open) > 0; {
		pc := open[len(open)-1]
		if open = open[:len(open)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &m.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil
		case syntax.InstFail:
		case syntax.InstAlt:
			open = append(open, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			if inst.Op == syntax.InstCapture && m.marks[inst.Arg/2].kind == reference {
				return nil
			}
			open = append(open, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&syntax.EmptyBeginText == 0 {
				open = append(open, inst.Out)
			}
		default:
			for c := range s {
				s[c] = s[c] || c >= utf8.RuneSelf || inst.MatchRune(rune(c))
			}
		}
	}
	return &s
}

// next returns the first place from start on at which a match can begin, or the text's length.
func (s *starters) next(text []byte, start int) int {
	for start < len(text) && !s[text[start]] {
		start++
	}
	return start
}
