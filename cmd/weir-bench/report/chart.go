package report

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 760
	plotLeft    = 70
	plotWidth   = 580
	plotTop     = 76
	barHeight   = 7
	groupMargin = 8
)

var series = []struct{ engine, label, colour string }{
	{Weir, "weir", "#0969da"},
	{Flink, "Flink, RocksDB", "#d1670f"},
	{FlinkHashMap, "Flink, heap", "#afb8c1"},
}

// Chart draws the events per second of each query and their geometric means, as
// SVG. The bars start at 0, and weir's carry the ratio to Flink with RocksDB.
func (rs Results) Chart() []byte {
	type group struct {
		name, note string
		eps        func(engine string) float64
	}
	var groups []group
	for _, r := range rs {
		note := formatRatio(r.ratio(Weir, Flink))
		if !r.Checked {
			note = "unchecked"
		} else if r.WeirOnly {
			note = "weir only"
		}
		groups = append(groups, group{r.Query, note, func(engine string) float64 { return r.Runs[engine].EPS }})
	}
	groups = append(groups, group{"geomean", formatRatio(rs.meanRatio(Weir, Flink)), rs.meanEPS})

	most := 1.0
	for _, g := range groups {
		for _, s := range series {
			most = max(most, g.eps(s.engine))
		}
	}
	width := func(eps float64) float64 { return eps / most * plotWidth }
	groupHeight := len(series)*barHeight + groupMargin
	bottom := plotTop + len(groups)*groupHeight

	var svg bytes.Buffer
	text := func(x float64, y int, anchor, content string) {
		fmt.Fprintf(&svg, "<text x='%.1f' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, html.EscapeString(content))
	}
	box := func(x float64, y int, width float64, height int, colour string) {
		fmt.Fprintf(&svg, "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>\n", x, y, width, height, colour)
	}
	fmt.Fprintf(&svg, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n", chartWidth, bottom+groupMargin)
	box(0, 0, chartWidth, bottom+groupMargin, "#fff") // for pages with a dark theme
	text(plotLeft, 20, "start", "Nexmark, in millions of events a second, and weir's ratio to Flink with RocksDB")
	for i, s := range series {
		x := float64(plotLeft + 130*i)
		box(x, 32, 10, 10, s.colour)
		text(x+15, 41, "start", s.label)
	}
	for i, step := 0.0, tickStep(most); i*step <= most; i++ {
		box(plotLeft+width(i*step), plotTop-groupMargin, 1, bottom-plotTop+groupMargin, "#e5e7eb")
		text(plotLeft+width(i*step), plotTop-12, "middle", fmt.Sprintf("%.3g", i*step/1e6))
	}
	for i, g := range groups {
		y, longest := plotTop+i*groupHeight, 0.0
		for j, s := range series {
			box(plotLeft, y+j*barHeight, width(g.eps(s.engine)), barHeight-1, s.colour)
			longest = max(longest, width(g.eps(s.engine)))
		}
		text(plotLeft-8, y+2*barHeight, "end", g.name)
		text(plotLeft+longest+6, y+barHeight+1, "start", g.note)
	}
	return append(svg.Bytes(), "</svg>\n"...)
}

// tickStep returns a round step that divides the axis into 4 to 10 parts.
func tickStep(most float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(most)))
	switch {
	case most < 2*step:
		return step / 5
	case most < 4*step:
		return step / 2
	}
	return step
}
