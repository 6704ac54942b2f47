package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
)

func TestWhatAnAdoptedVolumeKeeps(t *testing.T) {
	class := func(parameters map[string]string) *storagev1.StorageClass {
		return &storagev1.StorageClass{Parameters: parameters}
	}
	lease := func(seconds string) *storagev1.StorageClass { return class(map[string]string{"leaseTime": seconds}) }
	for name, test := range map[string]struct {
		running         int
		adoption, later *storagev1.StorageClass
		want            int
	}{
		"0.11's default gives way to ours":    {90, class(nil), class(nil), 20},
		"0.11's default gives way to a class": {90, lease("20"), lease("20"), 20},
		"the class's value follows the class": {20, lease("20"), lease("25"), 25},
		"and returns to the default":          {25, lease("25"), class(nil), 20},
		"a claim's value stays":               {40, class(nil), class(nil), 40},
		"also if the class was gone":          {40, nil, class(nil), 40},
		"until the class decides":             {40, class(nil), lease("25"), 25},
		"an edit against the class stays":     {40, lease("20"), lease("25"), 40},
	} {
		adopted := Adopt(Settings{LeaseSeconds: test.running, GraceSeconds: FormerPeriod}, test.adoption)
		refreshed, err := Refresh(adopted, Settings{Durability: Sync}, test.later)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, refreshed.LeaseSeconds, name)
	}
}

func TestAnAdoptedVolumeKeepsItsOwnAccessRules(t *testing.T) {
	class := func(line string) *storagev1.StorageClass {
		return &storagev1.StorageClass{Parameters: map[string]string{"CustomServerConfig": line}}
	}
	const narrow, wide, later = "/nfsshare 10.0.0.0/8(ro)", "/nfsshare *(rw,fsid=0)", "/nfsshare *(rw,root_squash)"
	for _, test := range []struct{ running, ofClass, want string }{{narrow, "", narrow}, {narrow, wide, narrow}, {"", narrow, ""}, {wide, wide, later}, {"", "", later}} {
		adopted := Adopt(Settings{LeaseSeconds: FormerPeriod, GraceSeconds: FormerPeriod, ExportsLine: test.running}, class(test.ofClass))
		refreshed, err := Refresh(adopted, Settings{Durability: Sync}, class(later))
		require.NoError(t, err)
		assert.Equal(t, test.want, refreshed.ExportsLine, test)
	}
}

func TestFastFailoverIsOnlyForTheClasssOwnBackend(t *testing.T) {
	fast := &storagev1.StorageClass{Parameters: map[string]string{"failover": "fast", "claimSettings": "all"}}
	for claim, want := range map[string]Failover{"": Fast, "- {name: BackendStorageClass, value: iscsi}": ""} {
		made, _, err := Resolve(Settings{}, fast, map[string]string{naming.AnnotationConfig: claim})
		require.NoError(t, err)
		now, err := Refresh(made, Settings{}, fast)
		require.NoError(t, err)
		assert.Equal(t, []Failover{want, want}, []Failover{made.Failover, now.Failover}, claim)
	}
}
