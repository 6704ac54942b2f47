package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/nfsrwx/nfsrwx/test/manual"
)

// Flags, rights and JSON are described by each command's help.
func TestTheReferenceHasEveryCommand(t *testing.T) {
	s := &session{flags: genericclioptions.NewConfigFlags(true)}
	var names []string
	for _, command := range s.rootCommand().Commands() {
		names = append(names, command.Name())
		assert.NotEmpty(t, command.Long, command.Name())
	}
	assert.ElementsMatch(t, names, manual.Read(t, "docs/reference/plugin.md").Names("commands"))
}
