package parser

import (
	"bytes"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/parser/internal/scan"
)

// withoutNullTreatments returns the text of tokens, with spaces for each IGNORE
// NULLS or RESPECT NULLS of a window function, which PostgreSQL's grammar lacks.
// The words may come before the call's closing parenthesis or after it.
func (p *parser) withoutNullTreatments(text string, tokens []*pg.ScanToken) string {
	var blanked []byte
	for i := 1; i+3 < len(tokens); i++ {
		if tokens[i+1].Token != pg.Token_NULLS_P {
			continue
		}
		over := i + 2
		if tokens[over].Token == closeParen {
			over++
		} else if tokens[i-1].Token != closeParen {
			continue
		}
		word := scan.Word(p.sql, tokens, i)
		if word != "ignore" && word != "respect" || over+1 == len(tokens) || tokens[over].Token != pg.Token_OVER {
			continue
		}
		if p.ignoresNulls == nil {
			p.ignoresNulls = map[int]bool{}
		}
		if p.ignoresNulls[int(tokens[over+1].Start)] = word == "ignore"; blanked == nil {
			blanked = []byte(text)
		}
		copy(blanked[tokens[i].Start-tokens[0].Start:], bytes.Repeat([]byte(" "), int(tokens[i+1].End-tokens[i].Start)))
	}
	if blanked == nil {
		return text
	}
	return string(blanked)
}
