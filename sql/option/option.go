// Package option reads the name = 'value' lists of WITH and ENCODE clauses.
// It is not part of weir's public API.
package option

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// List is a clause that is being read. Its reader asks for every option that there is,
// given or not, and then checks Err once. So the list learns what else to call unknown.
//
// Each method takes an option's name and then its other spellings.
type List struct {
	of    string
	given map[string]string
	// known maps each spelling that has been asked for to its option.
	known map[string]string
	err   error
}

// Read starts on a clause whose names are in lower case. Of says what it configures.
func Read(of string, given map[string]string) *List {
	return &List{of: of, given: given, known: map[string]string{}}
}

// Invalid returns the error for an option that cannot be used as it is.
func Invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// Fail notes an error, unless it is nil or there has been one.
func (l *List) Fail(err error) { l.err = cmp.Or(l.err, err) }

// Refuse fails for the value of an option, and says what to give instead.
func (l *List) Refuse(name, value, hint string, args ...any) {
	l.Fail(Invalid("invalid value %q for option %q", value, name).WithHint(hint, args...))
}

// Verbatim returns a value as it was written, and whether it was given.
func (l *List) Verbatim(names ...string) (value string, given bool) {
	found := ""
	for _, name := range names {
		l.known[name] = names[0]
		if v, ok := l.given[name]; ok && found != "" {
			l.Fail(Invalid("%q and %q are the same option", found, name))
		} else if ok {
			value, found = v, name
		}
	}
	return value, found != ""
}

// Lookup is Verbatim without the spaces around the value.
func (l *List) Lookup(names ...string) (value string, given bool) {
	value, given = l.Verbatim(names...)
	return strings.TrimSpace(value), given
}

// Text returns a value, or "" if it was not given.
func (l *List) Text(names ...string) string {
	value, _ := l.Lookup(names...)
	return value
}

// Required is Text for an option that must be given, as example shows.
func (l *List) Required(example string, names ...string) string {
	value, given := l.Lookup(names...)
	if !given {
		l.Fail(Invalid("option %q is required", names[0]).WithHint("For example: %s = '%s'", names[0], example))
	}
	return value
}

// Choice returns one of choices, whatever its letter case, or "" if none was given.
func (l *List) Choice(choices []string, names ...string) string {
	value, given := l.Lookup(names...)
	if at := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, value) }); at >= 0 {
		return choices[at]
	}
	if given {
		l.Refuse(names[0], value, "The choices are %s.", strings.Join(choices, ", "))
	}
	return ""
}

// Bool takes what a boolean literal may be.
func (l *List) Bool(otherwise bool, names ...string) bool {
	value, given := l.Lookup(names...)
	if raw, err := types.Bool.ParseText(nil, []byte(value)); err == nil {
		return types.Load[bool](raw)
	}
	if given {
		l.Refuse(names[0], value, "Give true or false.")
	}
	return otherwise
}

// Count takes a whole number.
func (l *List) Count(least, otherwise int, names ...string) int {
	value, given := l.Lookup(names...)
	if n, err := strconv.ParseInt(value, 10, 32); err == nil && int(n) >= least {
		return int(n)
	}
	if given {
		l.Refuse(names[0], value, "Give a whole number from %d to %d.", least, math.MaxInt32)
	}
	return otherwise
}

// Duration takes an interval above zero.
func (l *List) Duration(otherwise time.Duration, names ...string) time.Duration {
	value, given := l.Lookup(names...)
	if raw, err := types.Interval.ParseText(nil, []byte(value)); err == nil {
		if high, micros := types.Load[types.Span](raw).Total(); high == 0 && micros > 0 && micros <= math.MaxInt64/1000 {
			return time.Duration(micros) * time.Microsecond
		}
	}
	if given {
		l.Refuse(names[0], value, "Give an interval above zero and below 290 years, such as '1 minute'.")
	}
	return otherwise
}

// Size takes a number of bytes above zero.
func (l *List) Size(otherwise int64, names ...string) int64 {
	value, given := l.Lookup(names...)
	if n, err := ParseSize(value); err == nil && n > 0 {
		return n
	}
	if given {
		l.Refuse(names[0], value, "Give a size above zero, such as '512MiB'.")
	}
	return otherwise
}

// Option returns the option that a name spells, or "" if nobody has asked for it.
func (l *List) Option(spelling string) string { return l.known[spelling] }

// Failure returns the first failure, for a reader that leaves other options to others.
func (l *List) Failure() error { return l.err }

// Err refuses an option that nobody has asked for, since a misspelling explains most
// other failures, and else returns the first of those. Unbuilt lists how the options
// begin that other systems have and weir lacks.
func (l *List) Err(unbuilt ...string) error {
	for _, name := range slices.Sorted(maps.Keys(l.given)) {
		switch {
		case l.known[name] != "":
		case slices.ContainsFunc(unbuilt, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
			return sqlerr.Unsupported("option %q", name)
		default:
			return l.unknown(name)
		}
	}
	return l.err
}

func (l *List) unknown(name string) error {
	err := Invalid("unknown option %q for %s", name, l.of)
	for _, guess := range []string{name, "properties." + name} {
		if nearest := sqlerr.Nearest(guess, slices.Sorted(maps.Keys(l.known))); nearest != "" {
			return err.WithHint("Perhaps you meant %q.", l.known[nearest])
		}
	}
	if len(l.known) == 0 {
		return err.WithHint("It has no options.")
	}
	return err.WithHint("The options are %s.", strings.Join(slices.Compact(slices.Sorted(maps.Values(l.known))), ", "))
}
