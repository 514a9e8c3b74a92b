package strs

import (
	"math"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var (
	errUnterminated  = sqlerr.New(sqlerr.InvalidParameterValue, "unterminated format() type specifier").WithHint(`For a single "%%" use "%%%%".`)
	errFewArguments  = sqlerr.New(sqlerr.InvalidParameterValue, "too few arguments for format()")
	errArgumentZero  = sqlerr.New(sqlerr.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	errWidthPosition = sqlerr.New(sqlerr.InvalidParameterValue, `width argument position must be ended by "$"`)
	errNullName      = sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
)

// Printing returns the functions that make text of any values.
func Printing() fn.Family {
	t := types.Text
	printers := func(zone datetime.Zone) []*fn.Function {
		concat := func(dst []byte, r fn.Row) ([]byte, error) { return joinValues(dst, nil, r, zone) }
		separated := func(dst []byte, r fn.Row) ([]byte, error) {
			if r.Null(0) {
				return nil, fn.ErrNull
			}
			return joinValues(dst, r.Raw(0), r.From(1), zone)
		}
		format := func() fn.RowFunc { return (&formatter{zone: zone}).format }
		return []*fn.Function{
			fn.Builder("concat", t, concat, fn.Any).WithNulls().Repeating(),
			fn.Builder("concat_ws", t, separated, t, fn.Any).WithNulls().Repeating(),
			fn.ScratchBuilder("format", t, format, t).WithNulls(),
			fn.ScratchBuilder("format", t, format, t, fn.Any).WithNulls().Repeating(),
		}
	}
	return fn.NewFamily("Printing and quoting", "`concat` and `concat_ws` skip NULLs. `format` takes `%s`, `%I` and `%L`, with positions and widths.",
		fn.Zoned(printers), quoting())
}

// joinValues prints the arguments that are not NULL.
func joinValues(dst, separator []byte, r fn.Row, zone datetime.Zone) (_ []byte, err error) {
	var before []byte
	start := len(dst)
	for _, arg := range r.Args {
		if !arg.Null(r.I) && err == nil {
			dst, err = fn.AppendPrinted(append(dst, before...), start, arg.Type().InZone(zone), arg.At(r.I))
			before = separator
		}
	}
	return dst, err
}

// formatter is format.
type formatter struct {
	zone            datetime.Zone
	printed, quoted []byte

	row  fn.Row
	rest []byte // of the format
	last int    // the argument that was used last
}

func (f *formatter) format(dst []byte, r fn.Row) (_ []byte, err error) {
	if r.Null(0) {
		return nil, fn.ErrNull
	}
	f.row, f.rest, f.last = r, r.Raw(0), 0
	for start := len(dst); len(f.rest) > 0 && err == nil; {
		if !f.accept('%') || len(f.rest) > 0 && f.rest[0] == '%' {
			dst, f.rest = append(dst, f.rest[0]), f.rest[1:]
		} else {
			dst, err = f.convert(dst, start)
		}
	}
	return dst, err
}

func (f *formatter) accept(c byte) bool {
	found := len(f.rest) > 0 && f.rest[0] == c
	f.rest = f.rest[fn.Count(found):]
	return found
}

// number reads digits, and returns -1 if there are none.
func (f *formatter) number() int {
	n := -1
	for ; len(f.rest) > 0 && f.rest[0]-'0' <= 9; f.rest = f.rest[1:] {
		n = min(10*max(n, 0)+int(f.rest[0]-'0'), math.MaxInt32)
	}
	return n
}

// position reads n$, and returns -1 if that does not come next.
func (f *formatter) position() int {
	before := f.rest
	if n := f.number(); n >= 0 && f.accept('$') {
		return n
	}
	f.rest = before
	return -1
}

// print sets f.printed to an argument or, for -1, to the next one.
func (f *formatter) print(position int) (null bool, err error) {
	if f.last++; position >= 0 {
		f.last = position
	}
	switch f.printed = f.printed[:0]; {
	case f.last == 0:
		return false, errArgumentZero
	case f.last >= len(f.row.Args):
		return false, errFewArguments
	case f.row.Null(f.last):
		return true, nil
	}
	f.printed, err = fn.AppendPrinted(f.printed, 0, f.row.Args[f.last].Type().InZone(f.zone), f.row.Raw(f.last))
	return false, err
}

// width is negative for a value that is to stand on the left.
func (f *formatter) width() (int, error) {
	leftward := false
	for f.accept('-') {
		leftward = true
	}
	width := max(f.number(), 0)
	if width == 0 && f.accept('*') {
		position := f.position()
		if f.number() >= 0 {
			return 0, errWidthPosition
		}
		null, err := f.print(position)
		if null || err != nil {
			return 0, err
		}
		if f.quoted, err = types.Int32.ParseText(f.quoted[:0], f.printed); err != nil {
			return 0, err
		}
		width = int(types.Load[int32](f.quoted))
	}
	if leftward {
		return min(width, -width), nil
	}
	return width, nil
}

// convert does what follows a percent sign, for the value that begins at dst[start].
func (f *formatter) convert(dst []byte, start int) ([]byte, error) {
	position := f.position()
	width, err := f.width()
	if err != nil {
		return nil, err
	}
	text, err := f.value(position)
	if err != nil {
		return nil, err
	}
	blanks := max(max(width, -width)-int(CharacterLength(text)), 0)
	if dst, err = fn.Reserve(dst, start, len(text)+blanks); err != nil {
		return nil, err
	}
	if width < 0 {
		dst, text = append(dst, text...), nil
	}
	for range blanks {
		dst = append(dst, ' ')
	}
	return append(dst, text...), nil
}

func (f *formatter) value(position int) ([]byte, error) {
	if len(f.rest) == 0 {
		return nil, errUnterminated
	}
	verb, _ := utf8.DecodeRune(f.rest)
	if !f.accept('s') && !f.accept('I') && !f.accept('L') {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized format() type specifier "%c"`, verb).WithHint(`For a single "%%" use "%%%%".`)
	}
	switch null, err := f.print(position); {
	case err != nil || verb == 's':
		return f.printed, err
	case verb == 'I' && null:
		return nil, errNullName
	case verb == 'I':
		f.quoted = AppendIdentifier(f.quoted[:0], f.printed)
	case null:
		f.quoted = append(f.quoted[:0], "NULL"...)
	default:
		f.quoted = appendLiteral(f.quoted[:0], f.printed)
	}
	return f.quoted, nil
}
