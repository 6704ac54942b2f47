package serverapi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var acceptedLines = []struct {
	text, canonical  string
	async, highPorts bool
}{
	{"/nfsshare *(rw,fsid=0,async,no_subtree_check,no_auth_nlm,insecure,no_root_squash)", "/nfsshare *(rw,async,no_subtree_check,no_auth_nlm,insecure,no_root_squash)", true, true},
	{"/nfsshare *(rw,fsid=0,sync,no_root_squash)", "/nfsshare *(rw,sync,no_root_squash)", false, false},
	{"# mine\r\n\"/nfsshare/\" *( rw, insecure ) # why\r\n", "/nfsshare *(rw,insecure)", false, true},
	{"/nfsshare 10.0.0.0/8(insecure) \\\n fd00::/8(async)", "/nfsshare 10.0.0.0/8(insecure) fd00::/8(async)", true, false},
	{"/nfsshare -rw,async,insecure a.example(sync) *.example(sync,ro)", "/nfsshare a.example(rw,insecure,sync) *.example(insecure,sync,ro)", false, true},
	{"/nfsshare *(insecure,secure,async,sync)", "/nfsshare *(secure,sync)", false, false},
	{"/nfsshare (all_squash,anonuid=007,anongid=8,sec=sys)", "/nfsshare *(all_squash,anonuid=7,anongid=8,sec=sys)", false, false},
	{"/nfsshare 10.0.0.0/255.0.0.0 @nodes(fsid=root)", "/nfsshare 10.0.0.0/255.0.0.0 @nodes", false, false},
}

var refusedLines = map[string]string{
	"":                                  "is empty",
	"/nfsshare":                         "names no client",
	"/ *(rw)":                           `path "/" is not this volume`,
	"/nfsshare/../etc *(rw)":            `path "/nfsshare/../etc"`,
	"/nfsshare/sub *(rw)":               `path "/nfsshare/sub"`,
	"/nfsshare *(rw)\n/etc *(rw)":       `"/etc" starts a second export`,
	"/nfsshare *(rw,crossmnt)":          `"crossmnt" reaches beyond`,
	"/nfsshare -nohide *":               `"nohide" reaches beyond`,
	"/nfsshare *(refer=/a@b)":           `"refer=/a@b" reaches beyond`,
	"/nfsshare *(replicas=/a@b)":        `"replicas=/a@b" reaches beyond`,
	"/nfsshare *(mountpoint)":           `"mountpoint" reaches beyond`,
	"/nfsshare *(fsid=7)":               `"fsid=7" would change`,
	"/nfsshare *(sec=krb5)":             `"sec=krb5" is not supported`,
	"/nfsshare *(rw,no_rot_squash)":     `"no_rot_squash" is unknown`,
	"/nfsshare *(rw=1)":                 `"rw=1" is unknown`,
	"/nfsshare *(anonuid=nobody)":       `anonuid: "nobody"`,
	"/nfsshare *(rw":                    `"*(rw" is not a client`,
	"/nfsshare 10.0.0.1 (rw)":           `the space before "(rw)"`,
	"/nfsshare 10.0.0.0/33(rw)":         `"10.0.0.0/33" is not a client`,
	"/nfsshare 10.0.0.256(rw)":          `"10.0.0.256" is not a client`,
	"/nfsshare fe80::1%x\\040(rw)":      "is not a client",
	"/nfsshare $HOME(rw)":               `"$HOME" is not a client`,
	"/nfsshare a.example A.example(rw)": "given twice",
}

func TestParseExportsLineKeepsClientsAndOptions(t *testing.T) {
	for _, test := range acceptedLines {
		line, err := ParseExportsLine(test.text)
		require.NoError(t, err, test.text)
		assert.Equal(t, test.canonical, line.String())
		assert.Equal(t, test.async, line.Async(), test.text)
		assert.Equal(t, test.highPorts, line.AllowsHighPorts(), test.text)
	}
}

func TestParseExportsLineNamesWhatItRefuses(t *testing.T) {
	for text, want := range refusedLines {
		_, err := ParseExportsLine(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestWithDefaultsYieldsToTheClientsOwnOptions(t *testing.T) {
	client := Client{Hosts: "*", Options: []string{"sync"}}
	assert.Equal(t, "*(sync,no_subtree_check)", client.WithDefaults("async", "no_subtree_check").String())
}

func FuzzParseExportsLine(f *testing.F) {
	for _, test := range acceptedLines {
		f.Add(test.text)
	}
	for text := range refusedLines {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line, err := ParseExportsLine(text)
		if err != nil {
			return
		}
		// No quote, escape, comment or line break may reach an exports file.
		require.Regexp(t, `^/nfsshare( [\w*?@:][-\w*?.:/]*(\([\w=,]+\))?)+$`, line.String())
		again, err := ParseExportsLine(line.String())
		require.NoError(t, err)
		require.Equal(t, line.String(), again.String())
	})
}
