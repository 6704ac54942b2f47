package scenario

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Engine is a value of the parameter serverType.
type Engine string

// The engines.
const (
	Kernel  Engine = "kernel"
	Ganesha Engine = "ganesha"
)

// Engines are all of them.
var Engines = []Engine{Kernel, Ganesha}

// The provisioner's names.
const (
	OpenEBS = "openebs.io/nfsrwx"
	CSI     = "nfsrwx.io"
)

// Kind is a kind of volume.
type Kind string

// The kinds. Either name gives the first, so Volume converts it to the second.
const (
	OfCSI Kind = "csi"
	NFS   Kind = "nfs"
)

// WithEachEngine runs a test once for each engine, in a scenario of its own.
func WithEachEngine(t *testing.T, test func(*testing.T, *Scenario)) {
	t.Helper()
	for _, engine := range Engines {
		t.Run(string(engine), func(t *testing.T) {
			s := New(t)
			s.Engine = engine
			test(t, s)
		})
	}
}

// WithEachServer is WithEachEngine, and then the test on a pool.
func WithEachServer(t *testing.T, test func(*testing.T, *Scenario)) {
	t.Helper()
	WithEachEngine(t, test)
	t.Run("pool", func(t *testing.T) {
		s := New(t)
		s.PoolSize = "4Gi"
		test(t, s)
	})
}

// WithEachKind is WithEachEngine for both kinds of volume.
func WithEachKind(t *testing.T, test func(*testing.T, *Scenario)) {
	t.Helper()
	for _, kind := range []Kind{OfCSI, NFS} {
		t.Run(string(kind), func(t *testing.T) {
			WithEachEngine(t, func(t *testing.T, s *Scenario) {
				t.Helper()
				s.Kind = kind
				test(t, s)
			})
		})
	}
}

// OfClass makes a class with the parameters, and the scenario's engine and backend unless they name others. It returns the edit that gives a claim that class.
func (s *Scenario) OfClass(parameters map[string]string) func(*corev1.PersistentVolumeClaim) {
	s.t.Helper()
	class := &storagev1.StorageClass{
		AllowVolumeExpansion: new(true),
		Provisioner:          s.Provisioner, Parameters: map[string]string{"serverType": string(s.Engine), "backendStorageClass": s.Backend},
	}
	if s.PoolSize != "" {
		class.Parameters["poolSize"] = s.PoolSize
	}
	maps.Copy(class.Parameters, parameters)
	name := s.CreateClass(class)
	return func(claim *corev1.PersistentVolumeClaim) { claim.Spec.StorageClassName = &name }
}

// CreateClass names a class and creates it until the test ends. It returns the name.
func (s *Scenario) CreateClass(class *storagev1.StorageClass) string {
	t := s.t
	t.Helper()
	class.ObjectMeta = metav1.ObjectMeta{GenerateName: s.Namespace.Name + "-"}
	class, err := s.Cluster.Client.StorageV1().StorageClasses().Create(t.Context(), class, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, s.Cluster.Client.StorageV1().StorageClasses().Delete(context.WithoutCancel(t.Context()), class.Name, metav1.DeleteOptions{}))
	})
	return class.Name
}
