package yamltext

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pkg/errors"
)

const maxQuoted, maxListed = 80, 6

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string {
	if len(text) > maxQuoted {
		return strconv.Quote(text[:maxQuoted]) + "..."
	}
	return strconv.Quote(text)
}

// String describes the value for a message.
func (v Value) String() string {
	switch v.Kind {
	case List:
		return "a list"
	case Map:
		return "a map"
	default:
		return Quote(v.Text)
	}
}

// Where returns the prefix that places a message, if the field came from a document.
func (f Field) Where() string {
	if f.Line == 0 {
		return ""
	}
	return fmt.Sprintf("line %d: ", f.Line)
}

// Conflict is the error for one name given twice with different values.
func Conflict(first, second Field) error {
	return errors.Errorf("%s%s is given twice, as %s and as %s; keep one",
		second.Where(), Quote(second.Name), first.Value, second.Value)
}

// Match returns the known name that was meant, in any letter case.
func Match(name string, known []string) (string, bool) {
	for _, candidate := range known {
		if strings.EqualFold(strings.TrimSpace(name), candidate) {
			return candidate, true
		}
	}
	return "", false
}

// Unknown says that a name is not known, and which known one is nearest, unless that has too little in common with it.
func Unknown(name string, known []string) string {
	typed := strings.ToLower(name[:min(len(name), maxQuoted)])
	nearest, least := "", 0
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(typed, strings.ToLower(candidate)); nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	// A name with a word left out, such as backendClass, needs nothing but insertions.
	if 3*least > max(len(typed), len(nearest))+1 && (least != len(nearest)-len(typed) || least > len(typed)) {
		if len(known) <= maxListed {
			return Quote(name) + " is unknown; the known names are " + strings.Join(known, ", ")
		}
		return Quote(name) + " is unknown; remove it"
	}
	return fmt.Sprintf("%s is unknown; the nearest known name is %s", Quote(name), nearest)
}

// Named returns a map's fields under their known names. It refuses any other name.
func (v Value) Named(known ...string) (map[string]Field, error) {
	if v.Kind != Map && v.Kind != Empty {
		return nil, errors.Errorf("%sfound %s; write a map with the keys %s", Field{Line: v.Line}.Where(), v, strings.Join(known, ", "))
	}
	fields := make(map[string]Field, len(v.Fields))
	for _, field := range v.Fields {
		name, ok := Match(field.Name, known)
		if !ok {
			return nil, errors.New(field.Where() + Unknown(field.Name, known))
		}
		if first, repeated := fields[name]; repeated && !first.Value.Equal(field.Value) {
			return nil, Conflict(first, field)
		}
		fields[name] = field
	}
	return fields, nil
}

// Strings returns a map of scalars.
func (v Value) Strings() (map[string]string, error) {
	if v.Kind != Map && v.Kind != Empty {
		return nil, errors.Errorf("%sfound %s; write a map, such as \"key: value\"", Field{Line: v.Line}.Where(), v)
	}
	var result map[string]string
	for _, field := range v.Fields {
		if field.Value.Kind == List || field.Value.Kind == Map {
			return nil, errors.Errorf("%s%s is %s; write a single value", field.Where(), Quote(field.Name), field.Value)
		}
		if result == nil {
			result = map[string]string{}
		}
		result[field.Name] = field.Value.Text
	}
	return result, nil
}
