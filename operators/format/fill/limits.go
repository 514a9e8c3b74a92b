package fill

import "github.com/weirdb/weir/sql/sqlerr"

const (
	// MaxDepth bounds the nesting of a record's values. It is what Protobuf's own
	// libraries allow.
	MaxDepth = 100
	// MaxGrowth is how many bytes a record's values may take beyond twice its own. A few
	// bytes of a binary encoding can stand for any number of nulls, defaults or symbols.
	MaxGrowth = 2 << 20
)

// MaxFields bounds the fields of all the structs in the columns that are derived from a schema.
// Named types that each use the next one twice would otherwise double them at every level.
const MaxFields = 20_000

// ErrFields refuses a schema that is beyond MaxFields.
var ErrFields error = sqlerr.New(sqlerr.ProgramLimitExceeded, "the schema has more than %d fields, counting a type's at each use", MaxFields).
	WithHint("Declare the columns, with jsonb for the large ones.")

// The errors of a record that is beyond the limits.
var (
	ErrDepth error = sqlerr.New(sqlerr.ProgramLimitExceeded, "values are nested more than %d levels deep", MaxDepth)
	ErrSize  error = sqlerr.New(sqlerr.ProgramLimitExceeded, "decoded, the record would take more than %d MiB beyond twice its size", MaxGrowth>>20)
)

// Room is what a record may still take. It is spent alike whether or not a column is
// built, so that the outcome depends on the declaration alone.
type Room struct {
	// left is in bytes, and start is where the open column's value begins in its buffer.
	left, start int
}

// NewRoom returns the room of a record.
func NewRoom(record []byte) Room { return Room{left: MaxGrowth + 2*len(record)} }

// Open starts on a value that will be appended to buffer.
func (r *Room) Open(buffer []byte) { r.start = len(buffer) }

// Holds reports whether the open value, as far as buffer has it, fits.
func (r *Room) Holds(buffer []byte) bool { return len(buffer)-r.start <= r.left }

// Close spends what the open value took, and reports whether it fitted.
func (r *Room) Close(buffer []byte) bool { return r.Spend(len(buffer) - r.start) }

// Spend takes bytes for something other than a value, and reports whether there were any.
func (r *Room) Spend(bytes int) bool {
	r.left -= bytes
	return r.left >= 0
}
