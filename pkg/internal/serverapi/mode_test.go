package serverapi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var canonicalModes = map[string]string{
	"644": "0644", "0644": "0644", "0o644": "0644", " 2775\n": "2775", "0": "0000", "7777": "7777", "000755": "00755", "02750": "02750",
	"g+s": "g+s", "u+rwx, o-w": "u+rwx,o-w", "a+X": "a+X", "g=u": "g=u", "+w": "+w", "-w": "-w", "=rw": "=rw", "=": "=", "go=": "go=",
	"u=rwx,go=u-w": "u=rwx,go=u-w", "a-x+X": "a-x+X", "+t": "+t", "u+t": "u+t", "o+s": "o+s", "ug-s": "ug-s", "u=s": "u=s", "=g": "=g", "a=rX,u+w": "a=rX,u+w",
}

func TestParseModeGivesTheCanonicalForm(t *testing.T) {
	for text, want := range canonicalModes {
		mode, err := ParseMode(text)
		require.NoError(t, err)
		assert.Equal(t, want, mode.String())
	}
}

func TestParseModeNamesWhatItRefuses(t *testing.T) {
	for _, text := range []string{"", "888", "17777", "0x1ff", "rwx", "u", "u+z", "g=uo", "u+r,", "-R 777", "777;id", "--reference=/etc"} {
		_, err := ParseMode(text)
		assert.ErrorContains(t, err, fmt.Sprintf("%q", text))
	}
}

func TestModeAgreesWithChmod(t *testing.T) {
	type sample struct {
		start     uint32
		directory bool
	}
	samples := map[string]sample{}
	root := t.TempDir()
	for _, start := range []uint32{0, 0o644, 0o750, 0o421, 0o2775, 0o4711, 0o1777, 0o7777} {
		name := filepath.Join(root, fmt.Sprintf("%o", start))
		require.NoError(t, os.WriteFile(name+"-file", nil, 0o600))
		require.NoError(t, os.Mkdir(name+"-directory", 0o700))
		samples[name+"-file"], samples[name+"-directory"] = sample{start, false}, sample{start, true}
	}
	for _, text := range canonicalModes {
		mode, err := ParseMode(text)
		require.NoError(t, err)
		arguments := []string{"-c", `umask 022; exec chmod -- "$@"`, "sh", text}
		for name, s := range samples {
			require.NoError(t, syscall.Chmod(name, s.start))
			arguments = append(arguments, name)
		}
		output, err := exec.CommandContext(t.Context(), "sh", arguments...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		for name, s := range samples {
			var status syscall.Stat_t
			require.NoError(t, syscall.Stat(name, &status))
			assert.Equal(t, fmt.Sprintf("%04o", status.Mode&allBits), fmt.Sprintf("%04o", mode.Apply(s.start, s.directory)), "chmod %s %s", text, filepath.Base(name))
		}
	}
}

func FuzzParseMode(f *testing.F) {
	for text := range canonicalModes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mode, err := ParseMode(text)
		if err != nil {
			return
		}
		again, err := ParseMode(mode.String())
		require.NoError(t, err)
		require.Equal(t, mode, again)
		require.LessOrEqual(t, mode.Apply(0o644, true), uint32(allBits))
	})
}
