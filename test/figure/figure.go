// Package figure turns the benchmarks' samples into figures and tables.
package figure

import (
	"fmt"
	"slices"
	"strings"
)

// Median is 0 for no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// Spread writes the median of one or more samples, and their range if that shows.
func Spread(samples []float64, write func(float64) string) string {
	middle, low, high := write(Median(samples)), write(slices.Min(samples)), write(slices.Max(samples))
	if low == high {
		return middle
	}
	return fmt.Sprintf("%s (%s to %s)", middle, low, high)
}

// Table returns Markdown.
func Table(header []string, lines [][]string) string {
	var text strings.Builder
	for _, cells := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, lines) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}
