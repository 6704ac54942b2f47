package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

// maxQuantityLength keeps absurd quantities, which are slow to compare, from the parser.
const maxQuantityLength = 24

func parseResources(value yamltext.Value) (corev1.ResourceList, error) {
	known := []string{string(corev1.ResourceCPU), string(corev1.ResourceMemory), string(corev1.ResourceEphemeralStorage)}
	fields, err := value.Named(known...)
	if err != nil {
		return nil, err
	}
	resources := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		amount := fields[name].Value
		if amount.Kind == yamltext.Empty {
			continue
		}
		quantity, ok := parseQuantity(amount.Text)
		if !ok {
			return nil, errors.Errorf("%s is %s; write a quantity, such as 100m or 64Mi", name, amount)
		}
		resources[corev1.ResourceName(name)] = quantity
	}
	return resources, nil
}

func parseQuantity(text string) (resource.Quantity, bool) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > maxQuantityLength || len(exponent) > len("+10") {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil && quantity.Sign() >= 0
}

func checkLabel(key string, values ...string) error {
	if problems := validation.IsQualifiedName(key); len(problems) > 0 {
		return errors.Errorf("%s is not a valid key: %s", yamltext.Quote(key), problems[0])
	}
	for _, value := range values {
		if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
			return errors.Errorf("%s is not a valid value for %s: %s", yamltext.Quote(value), key, problems[0])
		}
	}
	return nil
}

// metadataParser returns a parser of labels, or of annotations, whose values are free.
func metadataParser(labels bool) func(yamltext.Value) (map[string]string, error) {
	return func(value yamltext.Value) (map[string]string, error) {
		entries, err := value.Strings()
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if naming.Reserved(key) {
				return nil, errors.Errorf("nfsrwx sets %s itself; remove it", yamltext.Quote(key))
			}
			var values []string
			if labels {
				values = append(values, entries[key])
			}
			if err := checkLabel(key, values...); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
}

func parseLabelKeys(text string) ([]string, error) {
	keys := serverapi.Words(text)
	for _, key := range keys {
		if naming.Reserved(key) || key == naming.LabelVolume || key == naming.LabelCASType || key == naming.LabelRestore {
			return nil, errors.Errorf("nfsrwx gives %s a meaning of its own; remove it", yamltext.Quote(key))
		}
		if err := checkLabel(key); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// CopyLabelsOf takes from a claim's labels those that the class asks for.
func (s *Settings) CopyLabelsOf(claim map[string]string) {
	s.ClaimLabels = maps.Clone(claim)
	maps.DeleteFunc(s.ClaimLabels, func(key, _ string) bool { return !slices.Contains(s.CopyLabels, key) })
}
