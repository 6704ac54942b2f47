// Package yamltext reads YAML that people typed. Scalars stay text, so 0644 is never the number 420,
// and every value knows its line.
package yamltext

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
)

// MaxDepth bounds nesting, and so an alias that contains itself.
const MaxDepth = 32

// Kind is the shape of a Value.
type Kind int

// An absent, null or blank value is Empty.
const (
	Empty Kind = iota
	Scalar
	List
	Map
)

// Value is a YAML value with its aliases and merge keys expanded.
type Value struct {
	Kind Kind
	Line int
	// Text is a Scalar without its surrounding space, and Raw with it.
	Text   string
	Raw    string
	Items  []Value
	Fields []Field
}

// Field is one entry of a Map.
type Field struct {
	Name  string
	Line  int
	Value Value
}

// Text returns a Scalar, or Empty for blank text.
func Text(raw string) Value {
	text := strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	if text == "" {
		return Value{}
	}
	return Value{Kind: Scalar, Text: text, Raw: raw}
}

// Parse reads one document. The limit, in bytes, holds for the text and again once aliases are expanded.
func Parse(text string, limit int) (Value, error) {
	if len(text) > limit {
		return Value{}, errors.Errorf("it is too long; shorten it to %d KiB", limit>>10)
	}
	var result Value
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return result, nil
		} else if err != nil {
			return Value{}, errors.Errorf("it is not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(text))
		}
		value, err := (&expander{limit: limit}).expand(document.Content[0], 0)
		switch {
		case err != nil:
			return Value{}, err
		case value.Kind == Empty:
		case result.Kind != Empty:
			return Value{}, errors.Errorf("line %d: a second document starts here; keep one", value.Line)
		default:
			result = value
		}
	}
}

// likelyCause looks for what pasting brings along, which is invisible or which the parser's message does not name.
func likelyCause(text string) string {
	for i, line := range strings.Split(text, "\n") {
		var cause string
		switch indented := strings.TrimLeft(line, " \ufeff"); {
		case strings.HasPrefix(indented, "```"):
			cause = "is a Markdown fence; remove it"
		case strings.HasPrefix(indented, "\t"):
			cause = "is indented with a tab; use spaces"
		case strings.Contains(line, "\u00a0"):
			cause = "has a no-break space; use a plain one"
		default:
			continue
		}
		return fmt.Sprintf(" (line %d %s)", i+1, cause)
	}
	return ""
}

// expander stands in for yaml.v3's decoder, which does not bound the bytes that aliases expand to. That also rejects a key
// repeated with the same value, with one message for each pair, so a claim's annotation could use up the daemon's memory.
type expander struct{ size, limit int }

func (e *expander) expand(node *yaml.Node, depth int) (Value, error) {
	if depth > MaxDepth {
		return Value{}, errors.Errorf("line %d: it nests deeper than %d levels, or an alias contains itself; flatten it", node.Line, MaxDepth)
	}
	if e.size += max(1, len(node.Value)); e.size > e.limit {
		return Value{}, errors.Errorf("line %d: its aliases expand to more than %d KiB; use fewer", node.Line, e.limit>>10)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return e.expand(node.Alias, depth+1)
	case yaml.SequenceNode, yaml.MappingNode:
		children := make([]Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if children[i], err = e.expand(child, depth+1); err != nil {
				return Value{}, err
			}
		}
		if node.Kind == yaml.SequenceNode {
			return Value{Kind: List, Line: node.Line, Items: children}, nil
		}
		return pairUp(node, children)
	default:
		var value Value
		if node.ShortTag() != "!!null" {
			value = Text(node.Value)
		}
		value.Line = node.Line
		return value, nil
	}
}

// pairUp makes a Map of alternating keys and values. A key may repeat only with the same value.
func pairUp(node *yaml.Node, children []Value) (Value, error) {
	result := Value{Kind: Map, Line: node.Line}
	seen := map[string]Field{}
	var merged []Value
	for i := 0; i < len(children); i += 2 {
		key, value := children[i], children[i+1]
		if key.Kind != Scalar {
			return Value{}, errors.Errorf("line %d: a key is %s; write a name", key.Line, key)
		}
		if node.Content[i].ShortTag() == "!!merge" {
			merged = append(append(merged, value), value.Items...)
			continue
		}
		field := Field{Name: key.Text, Line: key.Line, Value: value}
		if first, repeated := seen[field.Name]; !repeated {
			seen[field.Name] = field
			result.Fields = append(result.Fields, field)
		} else if !first.Value.Equal(value) {
			return Value{}, Conflict(first, field)
		}
	}
	for _, source := range merged {
		for _, field := range source.Fields {
			if _, overridden := seen[field.Name]; !overridden {
				seen[field.Name] = field
				result.Fields = append(result.Fields, field)
			}
		}
	}
	return result, nil
}

// Equal reports whether two values say the same, wherever they stand.
func (v Value) Equal(other Value) bool {
	return v.Kind == other.Kind && v.Text == other.Text &&
		slices.EqualFunc(v.Items, other.Items, Value.Equal) &&
		slices.EqualFunc(v.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Value.Equal(b.Value) })
}
