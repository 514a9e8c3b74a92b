package editor

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// screen is the rows of the terminal that an entry takes.
type screen struct {
	out io.Writer
	// row is the cursor's, counted from the first that was drawn.
	row int
	// top is the first row of the entry that is shown, if it is taller than the terminal.
	top int
}

// write ignores a failure: a terminal that has gone ends the input too.
func (s *screen) write(text string) { _, _ = io.WriteString(s.out, text) }

func (s *screen) clear() {
	s.write("\x1b[H\x1b[2J")
	s.row = 0
}

// show draws as many rows as fit, among them the cursor's, over those that were there.
func (s *screen) show(rows []string, row, column, height int) {
	s.top = max(0, min(s.top, row, len(rows)-height), row-height+1)
	rows, row = rows[s.top:min(len(rows), s.top+height)], row-s.top
	s.write("\r" + move(s.row, 'A') + "\x1b[J" + strings.Join(rows, "\r\n") + "\r" + move(len(rows)-1-row, 'A') + move(column, 'C'))
	s.row = row
}

// move returns what moves the cursor n cells up, with A, or right, with C.
func move(n int, direction byte) string {
	if n == 0 { // which a terminal takes for 1
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", n, direction)
}

// layOut breaks a text into rows, and finds the cursor in them. It leaves the last column
// empty, since terminals differ in when they wrap.
func layOut(text string, cursor int, prompt, continuation string, width int) (rows []string, row, column int) {
	line, used := prompt, uniseg.StringWidth(prompt)
	for at, state := 0, -1; ; {
		var character string
		character, _, _, state = uniseg.FirstGraphemeClusterInString(text[at:], state)
		shown := visible(strings.TrimSuffix(character, "\n"))
		cells := uniseg.StringWidth(shown)
		if used+cells >= width && cells > 0 {
			rows, line, used = append(rows, line), "", 0
		}
		if at <= cursor {
			row, column = len(rows), used
		}
		switch at += len(character); {
		case character == "":
			return append(rows, line), row, column
		case strings.HasSuffix(character, "\n"):
			rows, line, used = append(rows, line), continuation, uniseg.StringWidth(continuation)
		default:
			line, used = line+shown, used+cells
		}
	}
}

// visible replaces the characters that would command the terminal.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}
