package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// source is one place where settings are written: parameters, or an annotation.
type source struct {
	origin string
	items  []item
	// unknown describes each name that is not ours.
	unknown []string
}

type item struct {
	name  name
	field yamltext.Field
}

func (s *source) add(field yamltext.Field) {
	known := make([]string, len(names))
	for i, n := range names {
		known[i] = n.text
	}
	if text, ok := yamltext.Match(field.Name, known); ok {
		s.items = append(s.items, item{names[slices.Index(known, text)], field})
	} else {
		s.unknown = append(s.unknown, field.Where()+yamltext.Unknown(field.Name, known))
	}
}

func (s *source) has(n name) bool {
	return slices.ContainsFunc(s.items, func(i item) bool { return i.name.text == n.text })
}

// FSTypeParameter is Kubernetes' own, which any CSI driver's class may have.
const FSTypeParameter = "csi.storage.k8s.io/fstype"

func readParameters(origin string, parameters map[string]string) *source {
	s := &source{origin: origin}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		switch value := yamltext.Text(parameters[name]); {
		case strings.TrimSpace(name) != FSTypeParameter:
			s.add(yamltext.Field{Name: name, Value: value})
		case !slices.Contains([]string{"", "nfs", "nfs4"}, strings.ToLower(value.Text)):
			s.unknown = append(s.unknown, FSTypeParameter+" is "+value.String()+", and pods always get nfs; to choose the disk's filesystem, set it on the backend's class")
		}
	}
	return s
}

// readAnnotation reads 0.11's list, whose items have a name and a value or data.
func readAnnotation(origin, text string) (*source, error) {
	s := &source{origin: origin}
	list, err := yamltext.Parse(text, MaxSettingBytes)
	if err != nil {
		return nil, errors.Wrap(err, origin)
	}
	if list.Kind != yamltext.List && list.Kind != yamltext.Empty {
		return nil, errors.Errorf(`%s: it is %s; write a list whose items have "name" and "value"`, origin, list)
	}
	for _, entry := range list.Items {
		if err := s.addEntry(entry); err != nil {
			return nil, errors.Wrap(err, origin)
		}
	}
	return s, nil
}

func (s *source) addEntry(entry yamltext.Value) error {
	if entry.Kind == yamltext.Empty {
		return nil
	}
	// Other OpenEBS engines use "enabled" and "list". 0.11 read neither.
	fields, err := entry.Named("name", "value", "data", "enabled", "list")
	if err != nil {
		return err
	}
	label, value, data := fields["name"].Value, fields["value"].Value, fields["data"].Value
	if label.Kind != yamltext.Scalar {
		return errors.Errorf(`line %d: the item has no name; add "name:"`, entry.Line)
	}
	field := yamltext.Field{Name: label.Text, Line: entry.Line, Value: value}
	if value.Kind == yamltext.Empty {
		field.Value = data
	}
	before := len(s.items)
	s.add(field)
	if ours := len(s.items) > before; !ours {
		return nil
	}
	if value.Kind != yamltext.Empty && data.Kind != yamltext.Empty {
		return errors.Errorf(`%s%s has both "value" and "data"; keep one`, field.Where(), label)
	}
	if enabled := fields["enabled"].Value; enabled.Kind != yamltext.Empty {
		if on, _ := parseSwitch(enabled.Text); !on {
			s.unknown = append(s.unknown, field.Where()+`"enabled" does not turn `+label.String()+" off; remove the item instead")
		}
	}
	return nil
}

// parts returns the item's value for each key that it sets.
func (i item) parts() (map[key]yamltext.Field, error) {
	if len(i.name.keys) == 1 {
		return map[key]yamltext.Field{i.name.keys[0]: i.field}, nil
	}
	value, err := unfold(i.field.Value)
	if err != nil {
		return nil, err
	}
	known := make([]string, len(i.name.keys))
	for n, k := range i.name.keys {
		known[n] = string(k)
	}
	fields, err := value.Named(known...)
	if err != nil {
		return nil, err
	}
	parts := map[key]yamltext.Field{}
	for text, field := range fields {
		parts[key(text)] = yamltext.Field{Name: i.field.Name + "." + field.Name, Line: i.field.Line, Value: field.Value}
	}
	return parts, nil
}
