package shell

import (
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rivo/uniseg"
)

// excerptRunes of a long line are shown on each side of an error.
const excerptRunes = 50

// report prints an error or a notice about a statement. If the statement comes
// from a file, it starts with the place in the form that editors follow.
func report(w io.Writer, e *pgconn.PgError, file string, s statement) {
	line, excerpt := s.line, ""
	if e.Position > 0 {
		line, excerpt = point(s, int(e.Position)-1)
	}
	if file != "" {
		fmt.Fprintf(w, "%s:%d: ", file, line)
	}
	fmt.Fprintf(w, "%s:  %s\n%s", e.Severity, printableLines(e.Message), excerpt)
	if e.Detail != "" {
		fmt.Fprintf(w, "DETAIL:  %s\n", printableLines(e.Detail))
	}
	if e.Hint != "" {
		fmt.Fprintf(w, "HINT:  %s\n", printableLines(e.Hint))
	}
	if e.Where != "" {
		fmt.Fprintf(w, "CONTEXT:  %s\n", printableLines(e.Where))
	}
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

// point returns the number of the line that holds a character of the statement,
// and that line with a caret beneath the character.
func point(s statement, character int) (line int, excerpt string) {
	runes := []rune(strings.ReplaceAll(s.text, "\t", " "))
	character = min(character, len(runes))
	before, after := string(runes[:character]), string(runes[character:])
	line = s.line + strings.Count(before, "\n")
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	if r := []rune(before); len(r) > excerptRunes {
		before = "..." + string(r[len(r)-excerptRunes:])
	}
	if r := []rune(after); len(r) > excerptRunes {
		after = string(r[:excerptRunes]) + "..."
	}
	before = fmt.Sprintf("LINE %d: %s", line, printable(before))
	return line, before + printable(after) + "\n" + strings.Repeat(" ", uniseg.StringWidth(before)) + "^\n"
}
