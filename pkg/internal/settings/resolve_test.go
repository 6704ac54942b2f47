package settings

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

type typed struct {
	parameters   map[string]string
	class, claim string
}

func (in typed) resolve() (Settings, []string, error) {
	annotated := func(text string) map[string]string {
		if text == "" {
			return nil
		}
		return map[string]string{"cas.openebs.io/config": text}
	}
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "rwx", Annotations: annotated(in.class)}, Parameters: in.parameters}
	return Resolve(Settings{ServerType: Kernel, Durability: Sync, BackendClass: "of-environment"}, class, annotated(in.claim))
}

// withDefaults returns the stored form of settings that differ from the defaults by the given members.
func withDefaults(t *testing.T, members string) string {
	t.Helper()
	all := map[string]json.RawMessage{}
	for _, text := range []string{`"backendStorageClass":"of-environment","serverType":"kernel","leaseTime":20,"graceTime":30,"durability":"sync"`, members} {
		require.NoError(t, json.Unmarshal([]byte("{"+text+"}"), &all))
	}
	return stored(t, all)
}

func stored[T Settings | map[string]json.RawMessage](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

func TestResolve(t *testing.T) {
	backend := func(name string) string { return "- {name: BackendStorageClass, value: " + name + "}" }
	for name, test := range map[string]struct {
		typed
		want string
	}{
		"nothing":                     {typed{}, ``},
		"claim beats environment":     {typed{parameters: map[string]string{"claimSettings": "all"}, claim: backend("c")}, `"backendStorageClass":"c","ownBackend":true`},
		"class beats claim":           {typed{class: backend("b"), claim: backend("c")}, `"backendStorageClass":"b"`},
		"parameters beat annotations": {typed{map[string]string{"backendStorageClass": "a"}, backend("b"), backend("c")}, `"backendStorageClass":"a"`},
		"empty still beats claim":     {typed{class: backend(`""`), claim: backend("c")}, ``},
		"an overridden value is not read": {typed{class: "- {name: LeaseTime, value: 20}", claim: "- {name: LeaseTime, value: junk}"},
			`"leaseTime":20`},
		"the class's item wins whole": {typed{class: "- {name: FilePermissions, data: {UID: 1}}", claim: "- {name: FilePermissions, data: {GID: 2}}"},
			`"uid":1`},
		"uid 0 is a setting":       {typed{parameters: map[string]string{"uid": "0", "mode": "g+s"}}, `"uid":0,"mode":"g+s"`},
		"mode as typed":            {typed{claim: "- {name: FilePermissions, data: {mode: 0644}}"}, `"mode":"0644"`},
		"zero is the default":      {typed{class: "- {name: LeaseTime, value: 0}\n- {name: GraceTime}"}, ``},
		"grace follows the lease":  {typed{class: "- {name: LeaseTime, value: 90}"}, `"leaseTime":90,"graceTime":90`},
		"lease follows the grace":  {typed{class: "- {name: GraceTime, value: 10}"}, `"leaseTime":10,"graceTime":10`},
		"durations":                {typed{parameters: map[string]string{"leaseTime": "1m", "graceTime": "1m30s"}}, `"leaseTime":60,"graceTime":90`},
		"parameters in annotation": {typed{class: "- {name: durability, value: Async}"}, `"durability":"async"`},
		"same value twice":         {typed{class: "- {name: LeaseTime, value: 20}\n- {name: leasetime, value: 20s}"}, `"leaseTime":20`},
		"resources from two places": {typed{parameters: map[string]string{"serverResources": "limits: {cpu: 1}"},
			claim: "- name: NFSServerResourceRequests\n  value: |-\n    memory: 50Mi\n    cpu: 0.05"},
			`"serverRequests":{"cpu":"50m","memory":"50Mi"},"serverLimits":{"cpu":"1"},"pinned":{"requests":"claim"}`},
		"indented YAML in a string": {typed{parameters: map[string]string{"serverLabels": "  a: on\n  b: 010\n"}}, `"serverLabels":{"a":"on","b":"010"}`},
		"a toleration as typed": {typed{parameters: map[string]string{"serverTolerations": "- {Key: 007, value: true, tolerationSeconds: '010'}"}},
			`"serverTolerations":[{"key":"007","value":"true","tolerationSeconds":10}]`},
		"affinity": {typed{parameters: map[string]string{"serverAffinity": `podAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
 [{weight: 5, podAffinityTerm: {topologyKey: z, labelSelector: {matchLabels: {v: 1.10}}}}]}`}},
			`"serverAffinity":{"podAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":
			[{"weight":5,"podAffinityTerm":{"topologyKey":"z","labelSelector":{"matchLabels":{"v":"1.10"}}}}]}}`},
	} {
		t.Run(name, func(t *testing.T) {
			settings, warnings, err := test.resolve()
			require.NoError(t, err)
			assert.Empty(t, warnings)
			assert.JSONEq(t, withDefaults(t, test.want), stored(t, settings))
		})
	}
}

func TestResolveRefuses(t *testing.T) {
	parameter := func(name, value string) typed { return typed{parameters: map[string]string{name: value}} }
	for says, in := range map[string]typed{
		`leaseTime is "5": write whole seconds from 10 to 3600`: parameter("leaseTime", "5"),
		`graceTime is "10.5"`:                                                   parameter("graceTime", "10.5"),
		`graceTime is "-20"`:                                                    parameter("graceTime", "-20"),
		`serverType is "userspace"`:                                             parameter("serverType", "userspace"),
		`durability is "fast": write sync or async`:                             parameter("durability", "fast"),
		`ganesha takes at most 180 and 270`:                                     {parameters: map[string]string{"serverType": "ganesha", "leaseTime": "200"}},
		`ganesha knows clients only by address`:                                 {class: "- {name: NFSServerType, value: ganesha}\n- {name: CustomServerConfig, value: '/nfsshare *.example.com(rw)'}"},
		`"10.0.0/8" is not a client`:                                            parameter("allowedClients", "nodes, 10.0.0/8"),
		`it names no client`:                                                    parameter("allowedClients", "[]"),
		`write never, or a time from 10s to 365d`:                               parameter("idleAfter", "5"),
		`write all, safe, permissions or none`:                                  parameter("claimSettings", "some"),
		`gives "openebs.io/nfs-server" a meaning of its own`:                    parameter("copyLabels", "team,openebs.io/nfs-server"),
		`a claim can set nothing`:                                               {parameters: map[string]string{"claimSettings": "None"}, claim: "- {name: FSGID, value: 5}"},
		`a claim can set FilePermissions, FSGID`:                                {parameters: map[string]string{"claimSettings": "permissions"}, claim: "- {name: LeaseTime, value: 20}"},
		`a claim cannot choose its backend ("host-path")`:                       {claim: "- {name: BackendStorageClass, value: host-path}"},
		`raise its server's cpu request from 50m to 2`:                          {claim: "- {name: NFSServerResourceRequests, value: 'cpu: 2'}"},
		`raise its server's ephemeral-storage request from 0 to 1Ti`:            {claim: "- {name: NFSServerResourceLimits, value: 'ephemeral-storage: 1Ti'}"},
		`keepDeleted is "24"`:                                                   parameter("keepDeleted", "24"),
		`keepDeleted is "-1h"`:                                                  parameter("keepDeleted", "-1h"),
		`uid is "root"`:                                                         parameter("uid", "root"),
		`mode is "0999"`:                                                        parameter("mode", "0999"),
		`backendStorageClass is "Fast SSD"`:                                     parameter("backendStorageClass", "Fast SSD"),
		`"leasTime" is unknown; the nearest known name is leaseTime`:            parameter("leasTime", "20"),
		`"memroy" is unknown; the nearest known name is memory`:                 parameter("serverResources", "limits: {memroy: 1Gi}"),
		`memory is "1 GB"; write a quantity`:                                    parameter("serverResources", "limits: {memory: 1 GB}"),
		`cpu is "1e999999999"`:                                                  parameter("serverResources", "limits: {cpu: 1e999999999}"),
		`cpu request (2) is above its limit (1)`:                                parameter("serverResources", "{requests: {cpu: 2}, limits: {cpu: 1}}"),
		`nfsrwx sets "nfsrwx.io/initialise" itself`:                             parameter("serverAnnotations", "nfsrwx.io/initialise: x"),
		`nfsrwx sets "openebs.io/nfs-server" itself`:                            parameter("serverLabels", "openebs.io/nfs-server: x"),
		`"a b" is not a valid value for zone`:                                   parameter("serverNodeSelector", "zone: a b"),
		`found "zone=a"; write a map`:                                           parameter("serverNodeSelector", "zone=a"),
		`"efect" is unknown; the nearest known name is effect`:                  parameter("serverTolerations", "- {efect: NoSchedule}"),
		`found a map; write a list`:                                             parameter("serverTolerations", "key: a"),
		`line 2: "LeaseTime" is given twice, as "20" and as "30"`:               {class: "- {name: LeaseTime, value: 20}\n- {name: LeaseTime, value: 30}"},
		`"FilePermissions.UID" is given twice, as "1" and as "2"`:               {class: "- {name: uid, value: 1}\n- {name: FilePermissions, data: {UID: 2}}"},
		`it is a map; write a list`:                                             {class: "LeaseTime: 20"},
		`line 1: the item has no name`:                                          {class: "- value: 20"},
		`"vaule" is unknown; the nearest known name is value`:                   {class: "- {name: LeaseTime, vaule: 20}"},
		`has both "value" and "data"`:                                           {class: "- {name: FilePermissions, value: a, data: {UID: 1}}"},
		`of the claim: it is not valid YAML`:                                    {claim: "- name: [a"},
		`shorten it to 64 KiB`:                                                  {claim: "#" + strings.Repeat("x", MaxSettingBytes)},
		`a claim cannot set serverTolerations`:                                  {claim: "- {name: serverTolerations, value: []}"},
		`FSGID (5) cannot be combined`:                                          {class: "- {name: FSGID, value: 5}", claim: "- {name: FilePermissions, data: {GID: 6}}"},
		`a claim cannot weaken its class's durability`:                          {claim: "- {name: CustomServerConfig, value: '/nfsshare *(rw,async)'}"},
		`CustomServerConfig says async and durability says sync`:                {parameters: map[string]string{"durability": "sync"}, class: "- {name: CustomServerConfig, value: '/nfsshare *(rw,async)'}"},
		`of the claim: line 1: CustomServerConfig is "/ *(rw,no_root_squash)":`: {claim: "- {name: CustomServerConfig, value: '/ *(rw,no_root_squash)'}"},
	} {
		_, _, err := in.resolve()
		assert.ErrorContains(t, err, says)
	}
}

func TestResolveWarns(t *testing.T) {
	for says, in := range map[string]typed{
		`"StorageType" is unknown`:                      {claim: "- {name: StorageType, value: hostpath}"},
		`"replicas" is unknown`:                         {parameters: map[string]string{"replicas": "3"}, class: "[]"},
		`"enabled" does not turn "LeaseTime" off`:       {class: "- {name: LeaseTime, value: 20, enabled: false}"},
		`graceTime (10) is shorter than leaseTime (20)`: {parameters: map[string]string{"leaseTime": "20", "graceTime": "10"}},
	} {
		_, warnings, err := in.resolve()
		require.NoError(t, err)
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], says)
	}
}

func TestMountOptions(t *testing.T) {
	for _, test := range []struct{ given, exports, want string }{
		{"", "", "nfsvers=4.2 hard noresvport"},
		{"vers=4.2|soft|resvport", "", "vers=4.2 soft resvport"},
		{`context="u:r:t:s0:c1|c2",ro`, "", `context="u:r:t:s0:c1,c2" ro nfsvers=4.2 hard noresvport`},
		{"v4.0, noatime", "", "v4.0 noatime hard noresvport"},
		{"", "/nfsshare *(rw)", "nfsvers=4.2 hard"},
		{"", "/nfsshare *(rw,insecure)", "nfsvers=4.2 hard noresvport"},
	} {
		given, s := strings.Split(test.given, "|"), Settings{ExportsLine: test.exports}
		options := MountOptions(given, s)
		assert.Empty(t, MountFaults(given, s))
		assert.Equal(t, test.want, strings.Join(options, " "))
	}
	for _, option := range []string{"nfsvers=3", "v3", "proto=udp", "noresvport"} {
		assert.Contains(t, strings.Join(MountFaults([]string{option}, Settings{ExportsLine: "/nfsshare *(rw)"}), ""), `"`+option+`" cannot work`)
	}
}

func TestAClaimCannotRaiseItsServersPrivilege(t *testing.T) {
	for _, value := range []string{"kernel", "Kernel"} {
		_, _, err := Resolve(Settings{ServerType: Ganesha}, &storagev1.StorageClass{}, map[string]string{naming.AnnotationConfig: "- {name: NFSServerType, value: " + value + "}"})
		assert.ErrorContains(t, err, "cannot raise its server's privilege")
	}
	settings, _, err := typed{claim: "- {name: NFSServerType, value: ganesha}"}.resolve()
	require.NoError(t, err)
	assert.Equal(t, Ganesha, settings.ServerType)
}

func TestListsAndTimesAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{
		"nodes,10.0.0.0/8,fd00::/8", " fd00::/8  NODES 10.1.2.3/8 ", `["nodes", "10.0.0.0/8", "fd00::/8"]`, "[nodes, 10.0.0.0/8, fd00::/8]",
		"- nodes\r\n- 10.0.0.0/8 # the office\r\n- fd00::/8\r\n", "nodes\n10.0.0.0/8\nfd00::/8\n", "nodes, 10.0.0.0/8, fd00::/8,", `"nodes, 10.0.0.0/8, fd00::/8"`,
	} {
		settings, _, err := typed{parameters: map[string]string{"allowedClients": text}}.resolve()
		require.NoError(t, err, text)
		assert.Equal(t, "nodes,10.0.0.0/8,fd00::/8", settings.AllowedClients, text)
	}
	for text, seconds := range map[string]int{"90": 90, "30m": 1800, "30 m": 1800, "1H30M": 5400, "2d": 172800, "1d12h": 129600, "1w": 604800, "1.5h": 5400, "Never": 0, "0": 0, "": 0} {
		settings, _, err := typed{parameters: map[string]string{"idleAfter": text}}.resolve()
		require.NoError(t, err, text)
		assert.Equal(t, seconds, settings.IdleSeconds, text)
	}
}
