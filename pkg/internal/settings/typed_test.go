package settings

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// typist writes one set of settings in a different way each time.
type typist struct{ *rand.Rand }

func (t typist) pick(choices ...string) string { return choices[t.IntN(len(choices))] }

func (t typist) name(text string) string {
	return t.pick(text, strings.ToLower(text), strings.ToUpper(text))
}

func (t typist) scalar(text string) string {
	return t.pick(text, `"`+text+`"`, "'"+text+"'", `" `+text+` "`, text+"   ", text+" # why")
}

func (t typist) item(name, body string) string {
	return fmt.Sprintf("%s- %s: %s\n  %s\n", t.pick("", "\n", "# a comment\n"), t.name("name"), t.scalar(t.name(name)), body)
}

func (t typist) annotation(lease, uid int, mode string) string {
	value := func(text string) string { return t.name("value") + ": " + t.scalar(text) }
	items := []string{
		t.item("NFSServerType", value(t.name("kernel"))+t.pick("", "\n  enabled: True", "\n  enabled: yes")),
		t.item("LeaseTime", value(fmt.Sprint(lease, t.pick("", "s", " s", "S", ".0")))),
		t.item("FilePermissions", fmt.Sprintf("%s:\n    %s: %s\n    %s: %s", t.pick("data", "value"),
			t.name("UID"), t.scalar(fmt.Sprint(uid)), t.name("mode"), t.scalar(t.pick("", "0", "0o")+mode))),
		t.item("NFSServerResourceLimits", t.pick(
			"value: |-\n    memory: 64Mi\n    cpu: 500m", "value:\n    Memory: 64Mi\n    CPU: 0.5", "data: {cpu: .5, memory: 64Mi}",
			`value: '{"cpu": "500m", "memory": "64Mi"}'`)),
		t.item("CustomServerConfig", value(t.pick("/nfsshare *(rw,sync)", "/nfsshare   *(rw,fsid=0,sync)"))),
	}
	items = append(items, items[t.IntN(len(items))])
	t.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	text := t.pick("", "---\n") + strings.Join(items, "")
	return t.pick("", "\ufeff") + strings.ReplaceAll(text, "\n", t.pick("\n", "\r\n"))
}

func TestHoweverItIsTypedTheSettingsAreTheSame(t *testing.T) {
	for seed := range uint64(500) {
		writer := typist{rand.New(rand.NewPCG(seed, 0))}
		lease, uid, mode := 30+writer.IntN(3000), writer.IntN(1<<31), fmt.Sprintf("%o", 0o100+writer.IntN(0o700))
		text := writer.annotation(lease, uid, mode)
		settings, warnings, err := typed{class: text}.resolve()
		require.NoError(t, err, "seed %d:\n%s", seed, text)
		require.Empty(t, warnings)
		require.JSONEq(t, withDefaults(t, fmt.Sprintf(`"leaseTime":%d,"graceTime":%[1]d,"uid":%d,"mode":"0%s",
			"serverLimits":{"cpu":"500m","memory":"64Mi"},"customServerConfig":"/nfsshare *(rw,sync)"`, lease, uid, mode)),
			stored(t, settings), "seed %d:\n%s", seed, text)
	}
}

func TestThreadsAsTyped(t *testing.T) {
	for _, text := range []string{"64", " 64 ", "64\r\n", "064"} {
		settings, _, err := typed{parameters: map[string]string{"threads": text}}.resolve()
		require.NoError(t, err, "%q", text)
		assert.Equal(t, 64, settings.Threads, "%q", text)
	}
	for _, text := range []string{"0", "-8", "257", "1.5", "auto"} {
		_, _, err := typed{parameters: map[string]string{"threads": text}}.resolve()
		require.ErrorContains(t, err, text)
		require.ErrorContains(t, err, "from 1 to 256")
	}
}

func TestJSONIsYAML(t *testing.T) {
	const text = "- {name: LeaseTime, value: 20}\n- {name: FilePermissions, data: {mode: '0644'}}"
	compact, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	want, _, err := typed{class: text}.resolve()
	require.NoError(t, err)
	for _, json := range []string{string(compact), strings.NewReplacer("[", "[\n\t", ",", ",\n\t\t", "]", "\n]").Replace(string(compact))} {
		got, _, err := typed{class: json}.resolve()
		require.NoError(t, err, json)
		assert.Equal(t, want, got)
	}
}

func FuzzNodeRules(f *testing.F) {
	for _, seed := range []string{"a/zone:[z1,z2],b/storage", " a : [ 'x' ] ,", "a:[", ":[]", "a:[]b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := parseNodeRules(text)
		if err != nil {
			return
		}
		var written []string
		for _, rule := range rules {
			require.NoError(t, checkLabel(rule.Key, rule.Values...))
			written = append(written, rule.Key+":["+strings.Join(rule.Values, ",")+"]")
		}
		again, err := parseNodeRules(strings.Join(written, ","))
		require.NoError(t, err)
		require.Equal(t, rules, again)
	})
}

func FuzzAnnotation(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(typist{rand.New(rand.NewPCG(seed, 0))}.annotation(30, 1, "770"))
	}
	f.Add("- {name: serverAffinity, value: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {a: b}}}]}}}")
	f.Fuzz(func(t *testing.T, text string) {
		if settings, _, err := (typed{class: text}).resolve(); err == nil {
			require.GreaterOrEqual(t, min(settings.LeaseSeconds, settings.GraceSeconds), 10)
			// The kubelet expands $(...) in a variable, and a new line would start another export.
			require.NotRegexp(t, `[$\n]`, settings.ExportsLine+settings.Mode)
		}
	})
}
