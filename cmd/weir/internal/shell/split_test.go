package shell

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                   nil,
		" ;; -- a; b\n/* c; */;":             nil,
		"a;b ;\n\n c":                        {"1 a", "1 b", "3 c"},
		"-- it's\r\na\r\nb;\r\n/*\n*/ c;\n":  {"2 a\r\nb", "5 c"},
		"-- old Mac\ra;\rb":                  {"1 a", "1 b"},
		`a ';' "x;""y" 'it''s;';b`:           {`1 a ';' "x;""y" 'it''s;'`, "1 b"},
		`a '\';b`:                            {`1 a '\'`, "1 b"},
		`a E'\';' e'''\';\\';b`:              {`1 a E'\';' e'''\';\\'`, "1 b"},
		`date'\';b`:                          {`1 date'\'`, "1 b"},
		"a $$;\n'$$ $é1$ $$; $é$ $é1$;b":     {"1 a $$;\n'$$ $é1$ $$; $é$ $é1$", "2 b"},
		"a $1; b$x$; c$x$":                   {"1 a $1", "1 b$x$", "1 c$x$"},
		"a /* ; /* ' */ ; */ -- ;'\n b; c":   {"1 a /* ; /* ' */ ; */ -- ;'\n b", "2 c"},
		"a '--'; b '/*'; c /*/ ; */":         {"1 a '--'", "1 b '/*'", "1 c /*/ ; */"},
		"a Begin atomic b end; END;end;c":    {"1 a Begin atomic b end; END", "1 end", "1 c"},
		"a; b 'open;\n":                      {"1 a", "1 b 'open;"},
		"a;\n/* open\nb;":                    {"1 a", "2 /* open\nb;"},
		"\\d x; y\r\na;\\q":                  {`1 \d x; y`, "2 a", `2 \q`},
		"a '" + strings.Repeat(";", 100_000): {"1 a '" + strings.Repeat(";", 100_000)},
	} {
		s := splitter{readLine: linesOf(strings.NewReader(script))}
		var got []string
		for {
			next, err := s.next()
			if errors.Is(err, io.EOF) {
				break
			}
			got = append(got, fmt.Sprint(next.line, " ", next.text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.80q:\n got %.80q\nwant %.80q", script, got, want)
		}
	}
}
