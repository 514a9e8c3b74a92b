package demo

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	nameWidth = 18
	barWidth  = 28
)

// Select Graphic Rendition codes.
const (
	bold  = "1"
	faint = "2"
	green = "32"
	cyan  = "36"
)

// panel is the rows of one view, by falling revenue.
type panel struct {
	view string
	rows []row
}

type row struct {
	name            string
	orders, revenue float64
}

// display shows the views: redrawn in place on a terminal, and one frame after
// another anywhere else.
type display struct {
	out      io.Writer
	terminal *os.File // nil if out is not one
	colour   bool
	drawn    int // lines of the frame that the next one replaces
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.terminal, d.colour = file, os.Getenv("NO_COLOR") == ""
	}
	return d
}

func (d *display) interval() time.Duration {
	if d.terminal != nil {
		return 100 * time.Millisecond
	}
	return 2 * time.Second
}

func (d *display) paint(style, text string) string {
	if !d.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// introduce prints the part that is not redrawn, and so can be selected and copied.
func (d *display) introduce(psql, console string) {
	fmt.Fprintf(d.out, "%s  orders from Kafka, joined to a table of products and summed, live\n\n", d.paint(bold, "weir demo"))
	fmt.Fprintf(d.out, "  Console  %s\n", d.paint(cyan, console))
	fmt.Fprintf(d.out, "  Connect  %s\n", d.paint(cyan, psql))
	fmt.Fprintf(d.out, "  Try      %s\n", d.paint(cyan, "UPDATE products SET price = 99 WHERE name = 'Mug';"))
}

func (d *display) show(elapsed time.Duration, panels []panel) error {
	lines := d.frame(elapsed, panels)
	if d.terminal == nil {
		_, err := fmt.Fprintln(d.out, strings.Join(lines, "\n"))
		return err
	}
	// The cursor finds its way back only if no line wraps or scrolls out of sight.
	if _, height, err := term.GetSize(int(d.terminal.Fd())); err == nil && height > 1 {
		lines = lines[:min(len(lines), height-1)]
	}
	const wrapOff, wrapOn, up, clearLine, clearBelow = "\x1b[?7l", "\x1b[?7h", "\x1b[A", "\x1b[K", "\x1b[J"
	_, err := fmt.Fprint(d.out, wrapOff, "\r", strings.Repeat(up, d.drawn), strings.Join(lines, clearLine+"\n"), clearLine, "\n", clearBelow, wrapOn)
	d.drawn = len(lines)
	return err
}

var numbers = message.NewPrinter(language.English)

// frame lays out the panels, under the totals of the first.
func (d *display) frame(elapsed time.Duration, panels []panel) []string {
	var orders, revenue float64
	for _, r := range panels[0].rows {
		orders, revenue = orders+r.orders, revenue+r.revenue
	}
	lines := []string{"", fmt.Sprintf("  %s orders   %s revenue   %s",
		d.paint(bold, numbers.Sprintf("%.0f", orders)), d.paint(bold, numbers.Sprintf("$%.2f", revenue)),
		d.paint(faint, "after "+elapsed.Truncate(time.Second).String()))}
	for i, p := range panels {
		lines = append(lines, "", d.paint(faint, fmt.Sprintf("  %-*s %10s %16s", nameWidth, p.view, "orders", "revenue")))
		for _, r := range p.rows {
			line := fmt.Sprintf("  %s %10s %16s  %s", fit(r.name), numbers.Sprintf("%.0f", r.orders),
				numbers.Sprintf("$%.2f", r.revenue), d.paint([]string{green, cyan}[i%2], bar(r.revenue/p.rows[0].revenue)))
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	return lines
}

// fit pads or cuts a name, which the user may have changed to anything.
func fit(name string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name))
	runes = runes[:min(len(runes), nameWidth)]
	for uniseg.StringWidth(string(runes)) > nameWidth {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + strings.Repeat(" ", nameWidth-uniseg.StringWidth(string(runes)))
}

// bar draws a share between 0 and 1, to an eighth of a character.
func bar(share float64) string {
	if math.IsNaN(share) {
		return ""
	}
	eighths := int(min(max(share, 0), 1) * barWidth * 8)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
