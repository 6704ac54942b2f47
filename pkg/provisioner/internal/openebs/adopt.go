// Package openebs holds what exists only for the users of OpenEBS 0.11: adopting its volumes, replacing its servers, and going back to it.
package openebs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	theirs "github.com/nfsrwx/nfsrwx/pkg/internal/openebs"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// Former is what the daemon's steps know of 0.11.
type Former struct{}

// Adopt makes the record of a volume from the Deployment that 0.11 wrote, as its class may have changed since. class is nil if it is gone.
func (Former) Adopt(o volume.Objects, class *storagev1.StorageClass, defaults settings.Settings) (volume.Record, error) {
	var record volume.Record
	switch {
	case o.PV == nil || o.PV.Spec.NFS == nil:
		return record, errors.New("it has no NFS volume")
	case o.Backend == nil:
		return record, errors.Errorf("this volume's backend claim, %s, is not in namespace %s, nor in that of a Service with the volume's address, %s. Restore it, and restart the nfsrwx daemon",
			o.Server.Name, o.Server.Namespace, o.PV.Spec.NFS.Server)
	case o.Deployment == nil && !slices.Contains(o.Strangers, "Deployment"):
		return record, errors.Errorf("this volume's Deployment, %s, is missing, so its settings are unknown; restore it", o.Server)
	case o.Deployment == nil || volume.ServerContainer(o.Deployment) == nil || !volume.RunsFormerServer(o.Deployment):
		return record, errors.Errorf("Deployment %s is not as OpenEBS makes it, with the label %s and a container named %s", o.Server, naming.LabelServer, naming.ServerContainer)
	}
	record = volume.Record{
		Volume: o.Volume, Server: o.Server, Claim: volume.ClaimOf(o.Backend), Layout: serverapi.LayoutRoot, Identity: string(o.PV.UID), Address: cmp.Or(o.Promise.FixedAddress, volume.AddressOf(o.Service)),
	}
	if id, err := uuid.Parse(strings.TrimPrefix(o.PV.Name, "pvc-")); err == nil {
		record.Identity = id.String()
	}
	running, err := runningSettings(o.Deployment, defaults)
	if err != nil {
		return record, errors.Errorf("Deployment %s: %v; correct it", o.Server, err)
	}
	running.BackendClass = ptr.Deref(o.Backend.Spec.StorageClassName, "")
	record.Settings = settings.Adopt(running, class)
	return record, nil
}

// runningSettings keeps the mode and the exports line as they were typed, so that a later edit by hand can be told from them.
func runningSettings(deployment *appsv1.Deployment, defaults settings.Settings) (settings.Settings, error) {
	container, pod := volume.ServerContainer(deployment), deployment.Spec.Template.Spec
	env := volume.Environment(container)
	s := settings.Settings{
		ServerType:  settings.Kernel,
		Durability:  settings.Async,
		Mode:        env["FILEPERMISSIONS_MODE"],
		ExportsLine: env["CUSTOM_EXPORTS_CONFIG"],
		Requests:    container.Resources.Requests,
		Limits:      container.Resources.Limits,

		FormerLimits: theirs.Limits(container),
	}
	_, sync := env["SYNC"]
	if line, custom := s.ParsedExportsLine(); (custom && !line.Async()) || (s.ExportsLine == "" && sync) {
		s.Durability = settings.Sync
	}
	for name, id := range map[string]**uint32{"FILEPERMISSIONS_UID": &s.UID, "FILEPERMISSIONS_GID": &s.GID} {
		if text := env[name]; text != "" {
			parsed, err := serverapi.ParseID(text)
			if err != nil {
				return s, errors.Wrap(err, name)
			}
			*id = &parsed
		}
	}
	for name, seconds := range map[string]*int{"NFS_LEASE_TIME": &s.LeaseSeconds, "NFS_GRACE_TIME": &s.GraceSeconds} {
		parsed, err := strconv.Atoi(cmp.Or(env[name], "0"))
		if err != nil {
			return s, errors.Errorf("%s is %.40q, not a number of seconds", name, env[name])
		}
		*seconds = cmp.Or(parsed, settings.FormerPeriod)
	}
	if pod.SecurityContext != nil && pod.SecurityContext.FSGroup != nil {
		s.FSGroup = new(uint32(*pod.SecurityContext.FSGroup))
	}
	if rules := defaults.NodeRules; pod.Affinity != nil && equality.Semantic.DeepEqual(pod.Affinity.NodeAffinity, theirs.NodeAffinity(rules)) {
		s.NodeRules = rules
	}
	return s, nil
}

// WarningsAbout returns what an administrator should know of an adopted volume's settings.
func WarningsAbout(s settings.Settings) []string {
	if s.ExportsLine == "" {
		return nil
	}
	if line, err := serverapi.ParseExportsLine(s.ExportsLine); err != nil {
		return []string{"its server cannot be replaced until CUSTOM_EXPORTS_CONFIG is corrected: " + err.Error()}
	} else if line.Async() {
		return []string{"its exports line says async, so it stays async even after its server is replaced"}
	}
	return nil
}

// Template is part of servers.Former.
func (Former) Template(ours corev1.PodTemplateSpec, record volume.Record) corev1.PodTemplateSpec {
	return theirs.Template(ours, record)
}

// Limits is part of servers.Former.
func (Former) Limits(container *corev1.Container) []string { return theirs.Limits(container) }
