package main

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/nfsrwx/nfsrwx/test/figure"
)

// The chart's geometry, in pixels.
const (
	chartWidth, margin = 760, 16
	barSpace           = 560
	barHeight          = 14
	rowHeight          = 60
	legendHeight       = 40
)

// svg draws each figure that has a baseline as two bars. Every baseline has the same length, so the bars show the ratios.
func (r *report) svg() string {
	rows := slices.DeleteFunc(slices.Clone(r.rows), func(r row) bool { return r.baseline == nil })
	longest := 1.0
	for _, row := range rows {
		longest = max(longest, row.judged(), row.target)
	}
	length := func(ratio float64) float64 { return barSpace * ratio / longest }

	var svg strings.Builder
	text := func(x float64, y int, weight, words string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" font-weight="%s">%s</text>`+"\n", x, y, weight, html.EscapeString(words))
	}
	bar := func(y int, ratio float64, colour, label string, labelAfter float64) {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`+"\n", margin, y, length(ratio), barHeight, colour)
		text(margin+length(labelAfter)+8, y+barHeight-2, "normal", label)
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", chartWidth, legendHeight+len(rows)*rowHeight)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	text(margin, 22, "normal", "Blue is the provisioner, grey what it is compared with, and the red line its target. Shorter is better.")
	for i, row := range rows {
		y, end := legendHeight+i*rowHeight+12, max(1, row.judged(), row.target)
		text(margin, y, "bold", row.name)
		bar(y+6, row.judged(), "#2563eb", fmt.Sprintf("%s, %.2f times", row.unit(figure.Median(row.samples)), row.judged()), end)
		bar(y+8+barHeight, 1, "#9ca3af", row.baselineName+" "+row.unit(figure.Median(row.baseline)), end)
		if row.target != noTarget {
			fmt.Fprintf(&svg, `<rect x="%.0f" y="%d" width="2" height="%d" fill="#dc2626"/>`+"\n", margin+length(row.target), y+4, 2*barHeight+6)
		}
	}
	return svg.String() + "</svg>\n"
}
