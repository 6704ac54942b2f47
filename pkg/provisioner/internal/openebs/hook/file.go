package hook

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/yamltext"
)

const (
	// DefaultFile is where 0.11 looks.
	DefaultFile = "/etc/nfs-provisioner/hook-config"

	maxFileBytes = 1 << 20
	fileVersion  = "1.0.0"
)

var actions = map[string]rule{
	"addOrUpdateEntriesOnCreateVolumeEvent": {event: Create},
	"removeEntriesOnCreateVolumeEvent":      {event: Create, removes: true},
	"addOrUpdateEntriesOnDeleteVolumeEvent": {event: Delete},
	"removeEntriesOnDeleteVolumeEvent":      {event: Delete, removes: true},
}

var targets = []Target{BackendPV, BackendPVC, NFSPV, NFSService, NFSDeployment}

// Load reads a hook file. Only DefaultFile may be missing.
func Load(path string) (*Hooks, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && path == DefaultFile {
		return &Hooks{}, nil
	} else if err != nil {
		return nil, errors.Wrap(err, "read the hook file")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, errors.Wrap(err, "read the hook file")
	}
	hooks, err := parse(string(text))
	return hooks, errors.Wrapf(err, "hook file %s", path)
}

func parse(text string) (*Hooks, error) {
	document, err := yamltext.Parse(text, maxFileBytes)
	if err != nil {
		return nil, err
	}
	top, err := document.Named("version", "hooks")
	if err != nil {
		return nil, err
	}
	if version, given := top["version"]; !given {
		return nil, errors.Errorf(`line %d: the version is missing; add "version: %s"`, max(document.Line, 1), fileVersion)
	} else if version.Value.Text != fileVersion {
		return nil, errors.Errorf("%sversion is %s; write %s", version.Where(), version.Value, fileVersion)
	}
	names := slices.Sorted(maps.Keys(actions))
	given, err := top["hooks"].Value.Named(names...)
	if err != nil {
		return nil, err
	}
	hooks := &Hooks{rules: map[rule]entries{}}
	for _, name := range names {
		if err := hooks.addAction(actions[name], given[name].Value); err != nil {
			return nil, err
		}
	}
	return hooks, nil
}

func (h *Hooks) addAction(action rule, value yamltext.Value) error {
	known := []string{"name"}
	for _, target := range targets {
		known = append(known, string(target))
	}
	fields, err := value.Named(known...)
	if err != nil {
		return err
	}
	for _, action.target = range targets {
		lists, err := fields[string(action.target)].Value.Named("annotations", "finalizers")
		if err != nil {
			return err
		}
		var e entries
		if e.annotations, err = parseAnnotations(lists["annotations"]); err != nil {
			return err
		}
		if e.finalizers, err = parseFinalizers(lists["finalizers"], action.removes); err != nil {
			return err
		}
		if len(e.annotations)+len(e.finalizers) > 0 {
			h.rules[action] = e
		}
	}
	return nil
}

func parseAnnotations(field yamltext.Field) (map[string]string, error) {
	annotations, err := field.Value.Strings()
	if err != nil {
		return nil, err
	}
	for _, entry := range field.Value.Fields {
		if problems := validation.IsQualifiedName(strings.ToLower(entry.Name)); len(problems) > 0 {
			return nil, errors.Errorf("%s%s is not a valid annotation: %s", entry.Where(), yamltext.Quote(entry.Name), problems[0])
		}
		if naming.Reserved(entry.Name) || entry.Name == naming.AnnotationProvisionedBy {
			return nil, errors.Errorf("%svolumes depend on the annotation %s; remove it from the hook", entry.Where(), entry.Name)
		}
		// A value is the user's text, so it keeps its spaces.
		annotations[entry.Name] = entry.Value.Raw
	}
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		return nil, errors.Errorf("%s%v; shorten them", field.Where(), err)
	}
	return annotations, nil
}

func parseFinalizers(field yamltext.Field, removes bool) ([]string, error) {
	items := field.Value.Items
	if field.Value.Kind != yamltext.List {
		items = []yamltext.Value{field.Value}
	}
	var finalizers []string
	for _, item := range items {
		if item.Kind == yamltext.Empty {
			continue
		}
		// The API server refuses a finalizer without a domain on core objects.
		if len(validation.IsQualifiedName(item.Text)) > 0 || (!removes && !strings.Contains(item.Text, "/")) {
			return nil, errors.Errorf("line %d: %s is not a valid finalizer; write a list of names such as example.com/keep", item.Line, item)
		}
		finalizers = append(finalizers, item.Text)
	}
	return slices.Compact(slices.Sorted(slices.Values(finalizers))), nil
}
