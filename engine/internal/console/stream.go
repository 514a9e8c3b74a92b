package console

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

const (
	// maxValueBytes is how much of a value's text is sent. A whole dead letter fits, as hex.
	maxValueBytes = 32 << 10
	// writePatience is how long a client that does not read may hold a snapshot and a session.
	writePatience = 30 * time.Second
)

// stream writes an answer as lines of JSON, each an object with one member:
//
//	{"columns": [{"name": "n", "type": "bigint"}]}
//	{"row": ["1"]}
//	{"done": {"tag": "SELECT 1", ...}}
//	{"notice": {...}}
//	{"error": {...}}
//
// So the server holds one row, whatever the size of the result. Values are text, as in psql,
// since JavaScript's numbers cannot hold a bigint or a numeric.
type stream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	// sql is the text into which an error's position points.
	sql string
	// written counts bytes, and err is the first failure to write any, after which none are.
	written int
	err     error
	// line and text are reused from row to row.
	line, text []byte
}

func newStream(w http.ResponseWriter) *stream {
	protect(w.Header(), "application/x-ndjson", "no-store")
	return &stream{w: w, control: http.NewResponseController(w)}
}

// write renews the deadline, and lifts it again: under HTTP/2 it would end a stream that is
// merely quiet.
func (s *stream) write(line []byte, flush bool) {
	if s.err != nil {
		return
	}
	// Where a connection has no deadlines, there is nothing to do about it.
	_ = s.control.SetWriteDeadline(time.Now().Add(writePatience))
	if _, s.err = s.w.Write(line); s.err == nil && flush {
		s.err = s.control.Flush()
	}
	_ = s.control.SetWriteDeadline(time.Time{})
	s.written += len(line)
}

func (s *stream) flush() { s.write(nil, true) }

// send writes a line at once.
func (s *stream) send(kind string, content any) {
	line, err := json.Marshal(map[string]any{kind: content})
	if err != nil {
		panic(err) // the contents are this package's own structs
	}
	s.write(append(line, '\n'), true)
}

func (s *stream) columns(fields []types.Field) {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	columns := make([]column, len(fields))
	for i, f := range fields {
		if f.Type == types.Unknown {
			f.Type = types.Text
		}
		columns[i] = column{f.Name, f.Type.String()}
	}
	s.send("columns", columns)
}

// row writes one row of the columns. A value is null, a string, or if it is too long
// {"start": string, "bytes": number}.
func (s *stream) row(columns []*batch.Column, row int, zone datetime.Zone) (err error) {
	line := append(s.line[:0], `{"row":[`...)
	for i, column := range columns {
		if i > 0 {
			line = append(line, ',')
		}
		if column.IsNull(row) {
			line = append(line, "null"...)
			continue
		}
		if s.text, err = column.Type().InZone(zone).Print(s.text[:0], column.Raw(row)); err != nil {
			return err
		}
		line = appendValue(line, s.text)
	}
	s.line = append(line, "]}\n"...)
	s.write(s.line, false)
	return s.err
}

func appendValue(dst, text []byte) []byte {
	if len(text) <= maxValueBytes {
		return appendString(dst, text)
	}
	end := maxValueBytes
	for end > maxValueBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	dst = appendString(append(dst, `{"start":`...), text[:end])
	return append(strconv.AppendInt(append(dst, `,"bytes":`...), int64(len(text)), 10), '}')
}

// appendString appends a JSON string. Unlike package json, it does not allocate.
func appendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch text = text[size:]; {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

func (s *stream) notice(n sqlerr.Notice) {
	s.send("notice", struct {
		Warning bool   `json:"warning"`
		Message string `json:"message"`
		Hint    string `json:"hint,omitempty"`
	}{n.Warning, n.Message, n.Hint})
}

func (s *stream) fail(err error) {
	e, position := sqlerr.From(err), 0
	if e.Offset > 0 && s.sql != "" {
		position = utf8.RuneCountInString(s.sql[:min(e.Offset-1, len(s.sql))]) + 1
	}
	s.send("error", struct {
		Code     sqlerr.Code `json:"code"`
		Message  string      `json:"message"`
		Detail   string      `json:"detail,omitempty"`
		Hint     string      `json:"hint,omitempty"`
		Context  string      `json:"context,omitempty"`
		Position int         `json:"position,omitempty"`
	}{e.Code, e.Message, e.Detail, e.Hint, e.Context, position})
}

// refuse answers a request for which no session was opened.
func (s *stream) refuse(status int, err error) {
	s.w.WriteHeader(status)
	s.fail(err)
}
