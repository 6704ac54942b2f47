package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

func TestOnlyAClassAdmitsMore(t *testing.T) {
	env, err := ReadEnvironment(func(string) string { return "" }, "openebs")
	require.NoError(t, err)
	const line = "/nfsshare 192.0.2.0/24(ro,root_squash) 0.0.0.0/0(ro) *(ro)"
	for name, test := range map[string]struct {
		class       map[string]string
		claim, want string
	}{
		"the default":                  {want: "nodes"},
		"an empty value":               {class: map[string]string{"allowedClients": ""}, want: "nodes"},
		"all":                          {class: map[string]string{"allowedClients": " All "}, want: "all"},
		"all, as a list":               {class: map[string]string{"allowedClients": "[all]"}, want: "all"},
		"a class's line":               {class: map[string]string{"CustomServerConfig": line}, want: "nodes,192.0.2.0/24"},
		"unless the class says who":    {class: map[string]string{"CustomServerConfig": line, "allowedClients": "nodes"}, want: "nodes"},
		"a claim's line":               {claim: line, want: "nodes"},
		"a claim's line under a class": {class: map[string]string{"allowedClients": "10.0.0.0/8", "rootSquash": "true"}, claim: line, want: "10.0.0.0/8"},
	} {
		class, claim := &storagev1.StorageClass{Parameters: test.class}, map[string]string{}
		if test.claim != "" {
			claim[naming.AnnotationConfig] = "- {name: CustomServerConfig, value: '" + test.claim + "'}"
		}
		made, _, err := Resolve(env.Defaults, class, claim)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, made.AllowedClients, name)

		older := made
		older.AllowedClients = ""
		refreshed, err := Refresh(older, env.Defaults, class)
		require.NoError(t, err, name)
		assert.Equal(t, []string{test.want, made.ExportsLine}, []string{refreshed.AllowedClients, refreshed.ExportsLine}, name)
		assert.Equal(t, test.want, WithoutClass(made, env.Defaults).AllowedClients, name)
	}
	assert.Equal(t, "nodes", WithoutClass(Settings{}, env.Defaults).AllowedClients, "a volume from before the default")

	_, _, err = Resolve(env.Defaults, &storagev1.StorageClass{Parameters: map[string]string{"allowedClients": "all, nodes"}}, nil)
	require.ErrorContains(t, err, "keep the one or the others")
}

func TestAdmitting(t *testing.T) {
	for _, test := range [][3]string{
		{"nodes", " ", "nodes"}, {"nodes", "192.0.2.1, fd00::/8", "nodes,192.0.2.1/32,fd00::/8"}, {"nodes", "ALL", "all"}, {"all", "nodes", "all"}, {"10.0.0.0/8", "nodes", "nodes,10.0.0.0/8"},
	} {
		s, err := Settings{AllowedClients: test[0]}.Admitting(test[1])
		require.NoError(t, err)
		assert.Equal(t, test[2], s.AllowedClients, test)
	}
}

func TestFencingDriversCanBeAdded(t *testing.T) {
	read := func(drivers string) (Environment, error) {
		return ReadEnvironment(func(name string) string { return map[string]string{VariableFencingDrivers: drivers}[name] }, "openebs")
	}
	env, err := read(" Disk.example.com, other.example.com ")
	require.NoError(t, err)
	assert.Subset(t, env.FencingDrivers, []string{"disk.example.com", "other.example.com", "ebs.csi.aws.com"})
	assert.NotContains(t, env.FencingDrivers, "rbd.csi.ceph.com")
	_, err = read("kubernetes.io/rbd")
	require.ErrorContains(t, err, `"kubernetes.io/rbd" is not a CSI driver's name`)
}
