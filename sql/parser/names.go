package parser

import (
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/internal/scan"
)

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// Quote returns a name as a statement must write it.
func Quote(name string) string {
	if plainName.MatchString(name) {
		if scanned, err := pg.Scan(name); err == nil && scanned.Tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD {
			return name
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// SearchPath reads a value of search_path.
func SearchPath(value string) ([]string, bool) { return Identifiers(value, ",") }

// Identifiers reads names, with or without double quotes, between separators. It
// returns false if the value is no such list.
func Identifiers(value, separator string) ([]string, bool) {
	const spaces = " \t\n\r\f"
	names := []string{}
	for rest := strings.Trim(value, spaces); rest != ""; {
		var name string
		if strings.HasPrefix(rest, `"`) {
			for strings.HasPrefix(rest, `"`) { // each turn after the first is at a doubled quote
				part, after, closed := strings.Cut(rest[1:], `"`)
				if !closed {
					return nil, false
				}
				name, rest = name+`"`+part, after
			}
			name = name[1:]
		} else {
			end := strings.IndexAny(rest+separator, separator+spaces)
			if name, rest = scan.Lower(rest[:end]), rest[end:]; name == "" {
				return nil, false
			}
		}
		names = append(names, truncate(name))
		after, more := strings.CutPrefix(strings.TrimLeft(rest, spaces), separator)
		if rest = strings.TrimLeft(after, spaces); more != (rest != "") {
			return nil, false
		}
	}
	return names, true
}

// FunctionName returns the last two parts of a name. The schema may be empty.
func FunctionName(parts []*pg.Node) catalog.Name {
	name := catalog.Name{Relation: parts[len(parts)-1].GetString_().GetSval()}
	if len(parts) > 1 {
		name.Schema = parts[len(parts)-2].GetString_().GetSval()
	}
	return name
}

// Keyword is a word of the grammar, and the letter of its category in PostgreSQL:
// Unreserved, Column name, Type or function name, or Reserved.
type Keyword struct{ Word, Category string }

// Keywords returns the grammar's keywords, in order.
func Keywords() (keywords []Keyword) {
	for token := range pg.Token_value {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		if scanned, err := pg.Scan(word); err == nil && scanned.Tokens[0].KeywordKind != pg.KeywordKind_NO_KEYWORD {
			kind := scanned.Tokens[0].KeywordKind
			keywords = append(keywords, Keyword{word, "UCTR"[kind-1 : kind]})
		}
	}
	slices.SortFunc(keywords, func(a, b Keyword) int { return strings.Compare(a.Word, b.Word) })
	return slices.Compact(keywords)
}
