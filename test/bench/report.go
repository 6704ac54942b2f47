package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// noTarget marks a figure that only explains another.
const noTarget = -1

// unit writes a value.
type unit func(float64) string

func seconds(value float64) string {
	switch {
	case value < 0.01:
		return fmt.Sprintf("%.1f ms", 1000*value)
	case value < 1:
		return fmt.Sprintf("%.0f ms", 1000*value)
	}
	return fmt.Sprintf("%.1f s", value)
}

func number(value float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 2, 64), ".00")
}

func percent(value float64) string { return number(100*value) + "%" }

func mebibytes(value float64) string { return fmt.Sprintf("%.0f MiB", value) }

// row is one figure. With a baseline, its target is a ratio to that.
type row struct {
	name, baselineName string
	unit               unit
	samples, baseline  []float64
	target             float64
}

// judged is what is held against the target.
func (r row) judged() float64 {
	if r.baseline == nil {
		return median(r.samples)
	}
	return median(r.samples) / median(r.baseline)
}

func (r row) met() bool { return r.judged() <= r.target }

func (r row) spread(samples []float64) string {
	middle, low, high := r.unit(median(samples)), r.unit(slices.Min(samples)), r.unit(slices.Max(samples))
	if low == high {
		return middle
	}
	return fmt.Sprintf("%s (%s to %s)", middle, low, high)
}

func (r row) cells() []string {
	against, ratio, target := "", "", r.unit(r.target)
	if r.baseline != nil {
		against, ratio, target = r.baselineName+" "+r.spread(r.baseline), fmt.Sprintf("%.2f", r.judged()), strconv.FormatFloat(r.target, 'f', -1, 64)
	}
	switch {
	case r.target == noTarget:
		target = ""
	case !r.met():
		target += ", **missed**"
	}
	return []string{r.name, r.spread(r.samples), against, ratio, target}
}

// column is the CPU time per volume of each process, in one kind of trial.
type column struct {
	name string
	cpu  map[string]float64
}

type report struct {
	rows    []row
	columns []column
}

func (r *report) state(name string, unit unit, samples []float64, target float64) {
	r.compare(name, unit, samples, "", nil, target)
}

func (r *report) compare(name string, unit unit, samples []float64, baselineName string, baseline []float64, target float64) {
	r.rows = append(r.rows, row{name: name, unit: unit, samples: samples, baselineName: baselineName, baseline: baseline, target: target})
}

func (r *report) profile(name string, trials []trial) {
	cpu := map[string]float64{}
	for process := range trials[0].cpu {
		cpu[process] = median(each(trials, func(t trial) float64 { return float64(t.cpu[process]) / float64(time.Millisecond) }))
	}
	r.columns = append(r.columns, column{name, cpu})
}

func (r *report) markdown() string {
	if len(r.rows) == 0 {
		return ""
	}
	text := table([]string{"Measure", "Median (range)", "Against", "Ratio", "At most"}, each(r.rows, row.cells))
	if len(r.columns) == 0 {
		return text
	}
	// The provisioner's column comes last, and has every process.
	lines := each(slices.Sorted(maps.Keys(r.columns[len(r.columns)-1].cpu)), func(process string) []string {
		return append([]string{process}, each(r.columns, func(c column) string { return fmt.Sprintf("%.1f", c.cpu[process]) })...)
	})
	return text + "\n" + table(append([]string{"CPU per volume made, in ms"}, each(r.columns, func(c column) string { return c.name })...), lines)
}

func table(header []string, lines [][]string) string {
	var text strings.Builder
	for _, cells := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, lines) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}

func each[T, R any](items []T, read func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = read(item)
	}
	return results
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
