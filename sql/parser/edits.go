package parser

import (
	"sort"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql/sqlerr"
)

// An edit puts text in the place of the bytes from start to before end.
type edit struct {
	start, end int
	text       string
}

// edited is a text after edits, which can find each of its bytes in the original.
type edited struct {
	text  string
	edits []edit // at their places in the original
	moved []int  // where each begins in text
}

// applyEdits makes those of p's edits that fall in a text after its prefix. Its first
// byte stands for the statement's at origin. Parts of it may have been blanked, with their edits.
func (p *parser) applyEdits(text string, prefix, origin int) edited {
	var result edited
	var out strings.Builder
	copied := 0
	for _, e := range p.edits[sort.Search(len(p.edits), func(i int) bool { return p.edits[i].start >= origin+prefix }):] {
		start, end := e.start-origin, e.end-origin
		if end > len(text) {
			break
		}
		if text[start:end] == p.sql[e.start:e.end] {
			out.WriteString(text[copied:start])
			result.edits, result.moved = append(result.edits, edit{start, end, e.text}), append(result.moved, out.Len())
			out.WriteString(e.text)
			copied = end
		}
	}
	result.text = out.String() + text[copied:]
	return result
}

// original returns the place that a byte came from. For one that an edit wrote,
// that is the start of the edit, which it returns too.
func (e *edited) original(at int) (int, *edit) {
	i := sort.SearchInts(e.moved, at+1) - 1
	if i < 0 {
		return at, nil
	}
	if beyond := at - e.moved[i] - len(e.edits[i].text); beyond >= 0 {
		return e.edits[i].end + beyond, nil
	}
	return e.edits[i].start, &e.edits[i]
}

// blame makes an error in the edited text one in the original, which begins at origin.
func (e *edited) blame(err *sqlerr.Error, original string, origin int) *sqlerr.Error {
	if err.Offset == 0 {
		return err
	}
	at, within := e.original(err.Offset - 1)
	message := err.Message
	if within != nil {
		message = `syntax error at or near "` + truncate(original[within.start:within.end]) + `"`
	}
	return sqlerr.New(err.Code, "%s", message).At(origin + at)
}

// relocate makes the locations in a tree those of the original text.
func (e *edited) relocate(m protoreflect.Message) {
	if len(e.edits) == 0 {
		return
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.Int32Kind && strings.HasSuffix(string(field.Name()), "location"):
			at, _ := e.original(int(v.Int()))
			m.Set(field, protoreflect.ValueOfInt32(int32(at)))
		case field.Kind() != protoreflect.MessageKind:
		case field.IsList():
			for i := range v.List().Len() {
				e.relocate(v.List().Get(i).Message())
			}
		default:
			e.relocate(v.Message())
		}
		return true
	})
}
