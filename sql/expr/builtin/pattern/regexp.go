package pattern

import (
	"bytes"
	"cmp"
	"math"

	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/expr/internal/regex"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Regexp returns the operators and functions of regular expressions.
func Regexp() fn.Family {
	t, n, texts := types.Text, types.Int32, types.ArrayOf(types.Text)
	fs := []*fn.Function{
		matching("~", false, true), matching("!~", false, false), matching("~*", true, true), matching("!~*", true, false),
		searching{"substring", t, firstGroup, 0, false}.row(t, t),
		fn.ScratchBuilder("substring", t, similarSubstring, t, t, t),
		fn.Builder("similar_to_escape", t, similarToRegexp, t), fn.Builder("similar_to_escape", t, similarToRegexp, t, t),
		searching{"regexp_replace", t, replace, 3, true}.row(t, t, t, t),
	}
	for _, group := range []struct {
		searching
		required int
		params   []types.Type
	}{
		{searching{"regexp_like", types.Bool, isLike, 2, false}, 2, []types.Type{t, t, t}},
		{searching{"regexp_match", texts, firstMatch, 2, false}, 2, []types.Type{t, t, t}},
		{searching{"regexp_matches", types.ArrayOf(texts), allMatches, 2, true}, 2, []types.Type{t, t, t}},
		{searching{"regexp_split_to_array", texts, split, 2, false}, 2, []types.Type{t, t, t}},
		{searching{"regexp_count", n, countMatches, 3, false}, 2, []types.Type{t, t, n, t}},
		{searching{"regexp_substr", t, substring, 4, false}, 2, []types.Type{t, t, n, n, t, n}},
		{searching{"regexp_instr", n, position, 5, false}, 2, []types.Type{t, t, n, n, n, t, n}},
		{searching{"regexp_replace", t, replace, 5, true}, 3, []types.Type{t, t, t, n, n, t}},
	} {
		for given := group.required; given <= len(group.params); given++ {
			fs = append(fs, group.row(group.params[:given]...))
		}
	}
	return fn.NewFamily("Regular expressions", "These take PostgreSQL's advanced syntax, with look-around and back references, and its flags except `b` and `e`. "+
		"Classes such as `\\w` follow Unicode. The whole match is the one that PostgreSQL picks; if its groups can divide it in several ways, "+
		"an earlier alternative wins, where PostgreSQL prefers a longer one. A pattern may have 64 KiB. A row fails if it needs more than 16 million steps "+
		"and 64 for each byte, or a million open choices, as `.*` does over a megabyte. `similar_to_escape` serves `SIMILAR TO`. `regexp_matches` returns a set.", fs)
}

func matching(name string, ignoreCase, wanted bool) *fn.Function {
	compile := func(source []byte) (*regex.Regex, error) {
		return regex.Compile(source, regex.Options{IgnoreCase: ignoreCase})
	}
	return fn.Checking(fn.Stateful(name, fn.Text, fn.Text, fn.Boolean, func() func(s, source []byte) (bool, error) {
		compile := fn.Remembering(compile)
		return func(s, source []byte) (bool, error) {
			re, err := compile(source)
			if err != nil {
				return false, err
			}
			re.Reset(s)
			found, err := re.Matches()
			return found == wanted, err
		}
	}), 1, compile)
}

// searching describes a function whose first arguments are a text and a pattern.
type searching struct {
	name   string
	result types.Type
	run    func(dst []byte, s *search) ([]byte, error)
	// flagsAt is the argument that holds the flags, or 0.
	flagsAt     int
	takesGlobal bool
}

func (d searching) compile(source, flags []byte) (_ *regex.Regex, global bool, _ error) {
	var options regex.Options
	for _, flag := range string(flags) {
		if flag == 'g' {
			global = true
		} else if err := options.Set(flag); err != nil {
			return nil, false, err
		}
	}
	if global && !d.takesGlobal {
		return nil, false, sqlerr.New(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, d.name)
	}
	re, err := regex.Compile(source, options)
	return re, global, err
}

func (d searching) row(params ...types.Type) *fn.Function {
	flagged := d.flagsAt > 0 && d.flagsAt < len(params)
	f := fn.ScratchBuilder(d.name, d.result, func() fn.RowFunc {
		var key []byte
		s := &search{}
		compile := fn.Remembering(func(key []byte) (re *regex.Regex, err error) {
			source, flags, _ := bytes.Cut(key, []byte{0})
			re, s.global, err = d.compile(source, flags)
			return re, err
		})
		return func(dst []byte, r fn.Row) ([]byte, error) {
			if key = append(key[:0], r.Raw(1)...); flagged {
				key = append(append(key, 0), r.Raw(d.flagsAt)...)
			}
			re, err := compile(key)
			if err != nil {
				return nil, err
			}
			return s.run(dst, re, r, d.run)
		}
	}, params...)
	f.Check = func(constant fn.Constants) (err error) {
		source, known := constant(1)
		var flags []byte
		if known && flagged {
			flags, known = constant(d.flagsAt)
		}
		if known {
			_, _, err = d.compile(source, flags)
		}
		return err
	}
	return f
}

// search steps through the matches in one row. After an error it finds no more.
type search struct {
	*regex.Regex
	row    fn.Row
	text   []byte
	from   int
	global bool
	err    error
}

// run applies f to the matches in a row's first argument.
func (s *search) run(dst []byte, re *regex.Regex, r fn.Row, f func([]byte, *search) ([]byte, error)) ([]byte, error) {
	*s = search{Regex: re, row: r, text: r.Raw(0), global: s.global}
	re.Reset(s.text)
	dst, err := f(dst, s)
	return dst, cmp.Or(s.err, err)
}

func (s *search) next() (found bool) {
	if s.err != nil || s.from > len(s.text) {
		return false
	}
	if found, s.err = s.Find(s.from); found {
		start, end := s.Span(0)
		if s.from = end; start == end {
			s.from += max(strs.SkipCharacters(s.text[end:], 1), 1)
		}
	}
	return found
}

// skipTo finds the nth match, counted from 1.
func (s *search) skipTo(n int) bool {
	for n > 0 && s.next() {
		n--
	}
	return n == 0 && s.err == nil
}

// option returns an integer argument, or otherwise if it is left out.
func (s *search) option(at int, name string, least, most, otherwise int) int {
	if at >= len(s.row.Args) || s.row.Args[at].Type() != types.Int32 {
		return otherwise
	}
	n := s.row.Integer(at)
	if n < least || n > most {
		s.err = sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, n)
		return otherwise
	}
	return n
}

// seek moves to the character that an argument names.
func (s *search) seek(at int) {
	if start := s.option(at, "start", 1, math.MaxInt32, 1); start > 1 {
		s.from = strs.SkipCharacters(s.text, start-1) + fn.Count(start-1 > int(strs.CharacterLength(s.text)))
	}
}

func (s *search) group(n int) types.Element {
	if n <= s.Groups() {
		if start, end := s.Span(n); start >= 0 {
			return types.Element{Raw: s.text[start:end]}
		}
	}
	return types.Element{Null: true}
}

// chosenGroup reads which group is wanted. Without any, the first is the whole match.
func (s *search) chosenGroup(at int) int {
	n := s.option(at, "subexpr", 0, math.MaxInt32, 0)
	return n - fn.Count(n == 1 && s.Groups() == 0)
}

func (s *search) appendGroups(dst []byte) (_ []byte, err error) {
	for start, n := len(dst), min(1, s.Groups()); n <= s.Groups() && err == nil; n++ {
		dst, err = fn.AddElement(dst, start, s.group(n))
	}
	return dst, err
}

func isLike(dst []byte, s *search) ([]byte, error) {
	found, err := s.Matches()
	return types.Store(dst, found), err
}

func firstGroup(dst []byte, s *search) ([]byte, error) {
	if !s.next() {
		return nil, fn.ErrNull
	}
	return fn.StoreElement(dst, s.group(min(1, s.Groups())))
}

func firstMatch(dst []byte, s *search) ([]byte, error) {
	if !s.next() {
		return nil, fn.ErrNull
	}
	return s.appendGroups(dst)
}

func allMatches(dst []byte, s *search) (_ []byte, err error) {
	for start, more := len(dst), true; more && err == nil && s.next(); more = s.global {
		at := len(dst)
		if dst, err = s.appendGroups(dst); err == nil {
			dst, err = fn.Reserve(types.FinishElement(dst, at), start, 0)
		}
	}
	return dst, err
}

// split ignores an empty match at either end, or just after another match.
func split(dst []byte, s *search) (_ []byte, err error) {
	begin, done := len(dst), 0
	for err == nil && s.next() {
		if start, end := s.Span(0); start < len(s.text) && end > done {
			dst, err = fn.AddElement(dst, begin, types.Element{Raw: s.text[done:start]})
			done = end
		}
	}
	if err != nil {
		return nil, err
	}
	return fn.AddElement(dst, begin, types.Element{Raw: s.text[done:]})
}

func countMatches(dst []byte, s *search) ([]byte, error) {
	n := 0
	for s.seek(2); s.next(); {
		n++
	}
	return fn.StoreInt(dst, n)
}

func substring(dst []byte, s *search) ([]byte, error) {
	s.seek(2)
	group := s.chosenGroup(5)
	if !s.skipTo(s.option(3, "n", 1, math.MaxInt32, 1)) {
		return nil, fn.ErrNull
	}
	return fn.StoreElement(dst, s.group(group))
}

func position(dst []byte, s *search) ([]byte, error) {
	s.seek(2)
	side, group := s.option(4, "endoption", 0, 1, 0), s.chosenGroup(6)
	if !s.skipTo(s.option(3, "n", 1, math.MaxInt32, 1)) || s.group(group).Null {
		return fn.StoreInt(dst, 0)
	}
	start, end := s.Span(group)
	return fn.StoreInt(dst, int(strs.CharacterLength(s.text[:start+side*(end-start)]))+1)
}

func replace(dst []byte, s *search) (_ []byte, err error) {
	s.seek(3)
	nth, begin, done := s.option(4, "n", 0, math.MaxInt32, fn.Count(!s.global)), len(dst), 0
	for found := s.skipTo(max(nth, 1)); found; found = nth == 0 && s.next() {
		start, end := s.Span(0)
		if dst, err = s.expand(append(dst, s.text[done:start]...), begin); err != nil {
			return nil, err
		}
		done = end
	}
	return append(dst, s.text[done:]...), nil
}

// expand adds the replacement of a match to the value that begins at dst[begin].
func (s *search) expand(dst []byte, begin int) (_ []byte, err error) {
	for rest := s.row.Raw(2); len(rest) > 0; {
		piece, used := rest[:1], 1
		if rest[0] == '\\' && len(rest) > 1 {
			switch c := rest[1]; {
			case c == '\\':
				used = 2
			case c == '&':
				piece, used = s.group(0).Raw, 2
			case c >= '1' && c <= '9':
				piece, used = s.group(int(c-'0')).Raw, 2
			}
		}
		if dst, err = fn.Reserve(dst, begin, len(piece)); err != nil {
			return nil, err
		}
		dst, rest = append(dst, piece...), rest[used:]
	}
	return dst, nil
}
