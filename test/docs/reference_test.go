package docs

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/test/manual"
)

// The pages of parameters and of the plugin are tested beside their code, and that of metrics against a daemon.

func TestEveryEventIsDescribed(t *testing.T) {
	assert.ElementsMatch(t, inSource(t, `Event\w+ += "(\w+)"`, "pkg/internal/naming/events.go"),
		manual.Read(t, "docs/reference/events.md").Names("reasons"))
}

func TestEveryAlertIsDescribed(t *testing.T) {
	assert.ElementsMatch(t, inSource(t, `alert: (\w+)`, "deploy/helm/nfs-provisioner/files/alerts.yaml"), manual.Read(t, "docs/reference/metrics.md").Names("alerts"))
}

func TestEveryVariableIsDescribed(t *testing.T) {
	read := inSource(t, `"((?:OPENEBS|LEADER|POD|NODE)_[A-Z0-9_]+)"`, "pkg/internal/settings/*.go", "pkg/provisioner/*.go")
	slices.Sort(read)
	assert.ElementsMatch(t, append(slices.Compact(read), "GOGC"), manual.Read(t, "docs/reference/daemon.md").Names("variables"))
}

// The comments in values.yaml are the reference of the chart. One may cover a section, or name the keys that follow it.
func TestEveryChartValueIsDescribed(t *testing.T) {
	text, err := fs.ReadFile(repository, "deploy/helm/nfs-provisioner/values.yaml")
	require.NoError(t, err)
	large, key := regexp.MustCompile(`(?m)^(?:nfs\w+|nodePlugin):\n((?:  .*\n)+)`), regexp.MustCompile(`^  (\w+):`)
	sections := large.FindAllStringSubmatch(string(text), -1)
	require.Len(t, sections, 4)
	for _, section := range sections {
		var previous, comment string
		for line := range strings.Lines(section[1]) {
			if strings.HasPrefix(line, "  #") {
				comment = line
			} else if match := key.FindStringSubmatch(line); match != nil && !strings.HasPrefix(previous, "  #") {
				assert.Contains(t, comment, match[1], "this value has no comment")
			}
			previous = line
		}
	}
}
