package settings

import (
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

const nodeRulesForm = "write rules such as example.com/zone:[a,b],example.com/storage"

// parseNodeRules reads 0.11's affinity list. A list of values means In; a bare key, or an empty list, Exists.
func parseNodeRules(text string) ([]corev1.NodeSelectorRequirement, error) {
	var rules []corev1.NodeSelectorRequirement
	for rest := text; rest != ""; {
		end := strings.IndexAny(rest+",", ",:")
		rule := corev1.NodeSelectorRequirement{Key: strings.TrimSpace(rest[:end]), Operator: corev1.NodeSelectorOpExists}
		rest = rest[end:]
		if list, hasValues := strings.CutPrefix(rest, ":"); hasValues {
			var err error
			if rule.Values, rest, err = cutValues(list); err != nil {
				return nil, errors.Wrapf(err, "after %s", yamltext.Quote(rule.Key))
			}
		} else if rule.Key == "" {
			rest = strings.TrimPrefix(rest, ",")
			continue
		}
		if err := checkLabel(rule.Key, rule.Values...); err != nil {
			return nil, errors.Errorf("%v; %s", err, nodeRulesForm)
		}
		if len(rule.Values) > 0 {
			rule.Operator = corev1.NodeSelectorOpIn
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// cutValues reads "[a, b]" and returns what follows it.
func cutValues(text string) (values []string, rest string, err error) {
	list, opened := strings.CutPrefix(strings.TrimSpace(text), "[")
	list, rest, closed := strings.Cut(list, "]")
	if !opened || !closed {
		return nil, "", errors.New("the values are not in square brackets; " + nodeRulesForm)
	}
	if rest = strings.TrimSpace(rest); rest != "" && rest[0] != ',' {
		return nil, "", errors.New("a comma is missing; " + nodeRulesForm)
	}
	for value := range strings.SplitSeq(list, ",") {
		if value = strings.Trim(strings.TrimSpace(value), `"'`); value != "" {
			values = append(values, value)
		}
	}
	return values, rest, nil
}
