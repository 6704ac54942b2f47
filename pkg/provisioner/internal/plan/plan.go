// Package plan prints the steps of a command, object by object, and takes them unless it is a dry run.
package plan

import (
	"fmt"
	"io"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/events"
)

// Plan counts what it has printed. An object that fails does not hold up the others, but is an error in the end.
type Plan struct {
	Output io.Writer
	DryRun bool

	// title is printed with the first line about its object.
	title                  string
	broken                 bool
	steps, skipped, failed int
}

// About starts the lines about an object.
func (p *Plan) About(title string) { p.title, p.broken = title, false }

// Do takes a step, unless an earlier one for the same object has failed.
func (p *Plan) Do(what string, do func() error) {
	if p.broken {
		return
	}
	if !p.DryRun {
		if err := do(); err != nil {
			p.failed, p.broken = p.failed+1, true
			p.print("failed: " + what + ": " + err.Error())
			return
		}
	}
	p.steps++
	p.print(what)
}

// Skip says why an object is passed over.
func (p *Plan) Skip(why string) {
	p.skipped++
	p.print("skipped: " + why)
}

// Warn says what the reader should know.
func (p *Plan) Warn(warning string) { p.print("warning: " + warning) }

// Finish prints the last line.
func (p *Plan) Finish() error {
	switch {
	case p.failed > 0:
		return errors.Errorf("%d objects failed", p.failed)
	case p.steps+p.skipped == 0:
		fmt.Fprintln(p.Output, "Nothing to do.")
	case p.DryRun:
		fmt.Fprintf(p.Output, "Dry run, nothing changed. Steps: %d. Skipped: %d.\n", p.steps, p.skipped)
	default:
		fmt.Fprintf(p.Output, "Done. Steps: %d.\n", p.steps)
	}
	return nil
}

func (p *Plan) print(line string) {
	if p.title != "" {
		fmt.Fprintln(p.Output, events.Plain(p.title))
		p.title = ""
	}
	fmt.Fprintln(p.Output, "  "+events.Plain(line))
}
