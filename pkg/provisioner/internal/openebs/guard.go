package openebs

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/patch"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/serverpod"
)

// This file keeps data safe from 0.11: from its servers until they are replaced, and from its daemon should that start again.

// Guard makes the export sync unless the next server would be async too.
func (Former) Guard(record volume.Record, wanted settings.Settings, image string) serverpod.Errand {
	errand := serverpod.Errand{Purpose: "guard", Image: image, Arguments: []string{"--" + serverapi.GuardFlag}, ReachesIn: true}
	if line, _ := record.Settings.ParsedExportsLine(); wanted.Durability == settings.Sync && !line.Async() {
		errand.Purpose, errand.Arguments = "sync", append(errand.Arguments, "--"+serverapi.SyncFlag)
	}
	return errand
}

// SurveyArguments has the survey leave on the disk the client records that 0.11's server never kept.
func (Former) SurveyArguments(record volume.Record) []string {
	return []string{fmt.Sprintf("--%s=%s/%s", serverapi.HandOverFlag, record.Volume, record.Identity)}
}

// Label is part of servers.Former.
func (Former) Label(change *patch.Patch, backend *corev1.PersistentVolumeClaim, labels map[string]string, inUse bool) *patch.Patch {
	if inUse {
		return change.Ensure(backend, map[string]string{naming.AnnotationHidden: ""}, labels)
	}
	labels = maps.Clone(labels)
	delete(labels, naming.LabelCASType)
	return hide(change.Ensure(backend, nil, labels), backend)
}

// hide adds to a patch what keeps 0.11 from finding a backend claim. It deletes any that has neither a claim nor a PV.
func hide(change *patch.Patch, backend *corev1.PersistentVolumeClaim) *patch.Patch {
	if _, labelled := backend.Labels[naming.LabelCASType]; labelled {
		change.Unlabel(naming.LabelCASType)
	}
	return change.Ensure(backend, map[string]string{naming.AnnotationHidden: "true"}, nil)
}
