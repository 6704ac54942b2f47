package serverapi

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

const (
	allBits   = 0o7777
	setIDBits = 0o6000
	// chmod applies a clause that names no one through the umask, and 0.11's was this.
	umask = 0o022
)

var (
	octalPattern  = regexp.MustCompile(`^(?:0[oO])?([0-7]+)$`)
	clausePattern = regexp.MustCompile(`^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$`)
	actionPattern = regexp.MustCompile(`[-+=][^-+=]*`)

	classBits      = map[rune]uint32{'u': 0o4700, 'g': 0o2070, 'o': 0o1007, 'a': allBits}
	permissionBits = map[rune]uint32{'r': 0o444, 'w': 0o222, 'x': 0o111, 's': setIDBits, 't': 0o1000}
	classShift     = map[string]int{"u": 6, "g": 3, "o": 0}
)

// Mode is an argument of chmod, and behaves as it does with GNU chmod.
type Mode struct {
	text    string
	changes []modeChange
}

type modeChange struct {
	classes     uint32 // zero if the clause names no one
	operator    byte
	permissions string // as typed: "rwX", or a class to copy
	bits        uint32
	// exact makes the change clear a directory's set-ID bits without naming them.
	exact bool
}

// ParseMode reads an octal mode as it was typed (644, 0644, 0o644, 2775) or
// chmod's symbols (g+s, "u+rwx,o-w", a+X, g=u).
func ParseMode(text string) (Mode, error) {
	trimmed := strings.TrimSpace(text)
	if match := octalPattern.FindStringSubmatch(trimmed); match != nil {
		return parseOctalMode(match[1])
	}
	var mode Mode
	clauses := strings.Split(trimmed, ",")
	for i := range clauses {
		clauses[i] = strings.TrimSpace(clauses[i])
		match := clausePattern.FindStringSubmatch(clauses[i])
		if match == nil {
			return Mode{}, errors.Errorf("%q is not a file mode: use octal digits such as 0775, or chmod's symbols such as g+s or u+rwx,o-w", text)
		}
		for _, action := range actionPattern.FindAllString(match[2], -1) {
			mode.changes = append(mode.changes, modeChange{
				classes:     union(classBits, match[1]),
				operator:    action[0],
				permissions: action[1:],
				bits:        union(permissionBits, action[1:]),
			})
		}
	}
	mode.text = strings.Join(clauses, ",")
	return mode, nil
}

func parseOctalMode(digits string) (Mode, error) {
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return Mode{}, errors.Errorf("file mode %q is too large: the largest is 7777", digits)
	}
	change := modeChange{classes: allBits, operator: '=', bits: uint32(bits), exact: len(digits) > 4}
	text := fmt.Sprintf("%04o", bits)
	if change.exact {
		text = "0" + text
	}
	return Mode{text: text, changes: []modeChange{change}}, nil
}

func union(table map[rune]uint32, letters string) uint32 {
	var bits uint32
	for _, letter := range letters {
		bits |= table[letter]
	}
	return bits
}

// String returns the canonical form, which ParseMode and chmod both read.
func (m Mode) String() string { return m.text }

// Apply returns what chmod makes of a file's twelve permission bits.
func (m Mode) Apply(current uint32, directory bool) uint32 {
	current &= allBits
	for _, change := range m.changes {
		current = change.apply(current, directory)
	}
	return current
}

func (c modeChange) apply(current uint32, directory bool) uint32 {
	bits := c.bits
	if shift, copies := classShift[c.permissions]; copies {
		bits = (current >> shift & 0o7) * 0o111
	}
	if strings.Contains(c.permissions, "X") && (directory || current&0o111 != 0) {
		bits |= 0o111
	}
	cleared := c.classes
	if c.classes == 0 {
		cleared = allBits
		bits &^= umask
	}
	bits &= cleared
	if directory && !c.exact {
		cleared &^= setIDBits
	}
	switch c.operator {
	case '+':
		return current | bits
	case '-':
		return current &^ bits
	default:
		return current&^cleared | bits
	}
}
