package api

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This file has all that the tests of stored formats know about the format that the daemon writes now.

const presentFormat = "3"

// awaitMigrated waits until the backend claim, and the PV if there is one, have the present format.
func (f *fixture) awaitMigrated() {
	f.t.Helper()
	f.await("the volume has format "+presentFormat, f.isMigrated)
}

func (f *fixture) isMigrated() bool {
	backend, pv := f.backendOf(f.claim), find(f.tenant, f.volumes(), volumeName(f.claim))
	if backend == nil || backend.Annotations["nfsrwx.io/format"] != presentFormat || backend.Annotations[madeAnnotation] != "" ||
		backend.Annotations["nfsrwx.io/provisional"] != "" || backend.Annotations["nfsrwx.io/phase"] == "" {
		return false
	}
	return pv == nil || (pv.Annotations["nfsrwx.io/format"] == presentFormat && pv.Annotations["nfsrwx.io/server-name"] == pv.Name+"/"+backend.Name)
}

// awaitInUse waits until the daemon has seen the claim bound, after which its release deletes the volume.
func (f *fixture) awaitInUse() {
	f.t.Helper()
	f.awaitMigrated()
	f.await("the volume is recorded as in use", func() bool {
		pv, c := find(f.tenant, f.volumes(), volumeName(f.claim)), find(f.tenant, f.claims(), f.claim.Name)
		return pv != nil && pv.Annotations["nfsrwx.io/bound"] == string(pv.UID)+"/"+string(c.UID) &&
			f.backendOf(f.claim).Annotations["nfsrwx.io/phase"] == "InUse"
	})
}

// assertSameRecord allows for settings and annotations that the stored format lacks.
func (f *fixture) assertSameRecord() {
	f.t.Helper()
	stored, present := f.backend.Annotations, f.backendOf(f.claim).Annotations
	for _, name := range []string{"identity", "layout", "origin", "claim-name", "key", "key-digest", "admitted-clients", "failover", "rollout"} {
		if value, has := stored["nfsrwx.io/"+name]; has {
			assert.Equal(f.t, value, present["nfsrwx.io/"+name], name)
		}
	}
	settingsIn := func(annotations map[string]string) (settings map[string]json.RawMessage) {
		require.NoError(f.t, json.Unmarshal([]byte(annotations["nfsrwx.io/settings"]), &settings))
		return settings
	}
	assert.Subset(f.t, settingsIn(present), settingsIn(stored))
}
