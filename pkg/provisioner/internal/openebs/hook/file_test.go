package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const clean = `version: 1.0.0
hooks:
  addOrUpdateEntriesOnCreateVolumeEvent:
    name: track
    nfsPV:
      annotations:
        example.com/track: "true"
        example.com/team: "007"
      finalizers:
      - example.com/keep
`

func TestHoweverItIsTypedTheHooksAreTheSame(t *testing.T) {
	want := &Hooks{rules: map[rule]entries{{event: Create, target: NFSPV}: {
		map[string]string{"example.com/track": "true", "example.com/team": "007"}, []string{"example.com/keep"},
	}}}
	for name, text := range map[string]string{
		"clean":         clean,
		"unquoted":      strings.ReplaceAll(clean, `"`, ""),
		"from Windows":  "\ufeff" + strings.ReplaceAll(clean, "\n", "  # why\r\n"),
		"letter case":   strings.NewReplacer("hooks", "Hooks", "nfsPV", "nfspv", "addOrUpdate", "AddOrupdate", "finalizers", "FINALIZERS").Replace(clean),
		"one finalizer": strings.Replace(clean, "\n      - ", " ", 1),
		"blank entries": clean + "      -\n      - example.com/keep\n    backendPV:\n      annotations:\n",
		"JSON": `{"version": "1.0.0", "hooks": {"addOrUpdateEntriesOnCreateVolumeEvent": {"nfsPV":
	{"annotations": {"example.com/track": true, "example.com/team": "007"}, "finalizers": ["example.com/keep"]}}}}`,
	} {
		got, err := parse(text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	for says, edit := range map[string][2]string{
		`line 1: version is "2.0.0"; write 1.0.0`:                            {"1.0.0", "2.0.0"},
		`line 1: the version is missing`:                                     {"version: 1.0.0\n", ""},
		`line 5: "nfsPVC" is unknown; the nearest known name is nfsPV`:       {"nfsPV", "nfsPVC"},
		`line 6: "labels" is unknown`:                                        {"annotations", "labels"},
		`line 7: "example.com/a b" is not a valid annotation`:                {"/track", "/a b"},
		`line 7: volumes depend on the annotation nfsrwx.io/provisional`:     {"example.com/track", "nfsrwx.io/provisional"},
		`line 8: "example.com/track" is given twice, as "true" and as "007"`: {"/team", "/track"},
		`line 10: "keep" is not a valid finalizer`:                           {"example.com/keep", "keep"},
		`not valid YAML: line 4`:                                             {"name: track", "name: a: b"},
	} {
		_, err := parse(strings.Replace(clean, edit[0], edit[1], 1))
		assert.ErrorContains(t, err, says)
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hooks")
	_, err := Load(path)
	assert.ErrorContains(t, err, path, "a file that was asked for must exist")

	padded := clean + "#" + strings.Repeat("x", maxFileBytes-len(clean)-1)
	require.NoError(t, os.WriteFile(path, []byte(padded), 0o600))
	_, err = Load(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(padded+"x"), 0o600))
	_, err = Load(path)
	assert.ErrorContains(t, err, "shorten it to 1024 KiB")
}

func TestNoFinalizerIsAddedToAnObjectBeingDeleted(t *testing.T) {
	hooks, err := parse(clean)
	require.NoError(t, err)
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"other/one"}}}
	assert.Equal(t, []string{"other/one", "example.com/keep"}, hooks.metadata(Create, NFSPV, pv).finalizers)
	pv.DeletionTimestamp = &metav1.Time{}
	assert.Equal(t, []string{"other/one"}, hooks.metadata(Create, NFSPV, pv).finalizers)
}
