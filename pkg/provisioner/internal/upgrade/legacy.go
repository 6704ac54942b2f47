package upgrade

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	spec "github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	config "github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// readLegacy makes the record of a volume from the Deployment that 0.11 wrote, as its class may have changed since.
func (a *adoption) readLegacy(ctx context.Context, w *Work, pv *corev1.PersistentVolume, backend *corev1.PersistentVolumeClaim) (volume.Record, error) {
	// A PV that was written again by hand has lost its record, but the backend claim has not.
	if volume.IsRecorded(backend) {
		record, err := volume.ReadRecord(backend)
		if err != nil {
			return record, odd("%v", err)
		}
		return record, nil
	}
	record := volume.Record{Server: nameOf(backend), Claim: volume.ClaimOf(backend), Layout: serverapi.LayoutRoot, Identity: string(pv.UID)}
	if id, err := uuid.Parse(strings.TrimPrefix(pv.Name, "pvc-")); err == nil {
		record.Identity = id.String()
	}
	deployment, err := a.Client.AppsV1().Deployments(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return record, odd("its Deployment, %s, is missing, so its settings are unknown; restore it", record.Server)
	} else if err != nil {
		return record, errors.Wrapf(err, "read Deployment %s", record.Server)
	}
	if !volume.IsServer(deployment) || volume.ServerContainer(deployment) == nil || !volume.RunsLegacyServer(deployment) {
		return record, odd("Deployment %s is not as OpenEBS makes it, with the label %s and a container named %s", record.Server, naming.LabelServer, naming.ServerContainer)
	}
	if record.Address, err = a.addressOf(ctx, pv, backend); err != nil {
		return record, err
	}
	settings, err := a.runningSettings(deployment)
	if err != nil {
		return record, odd("Deployment %s: %v; correct it", record.Server, err)
	}
	if backend.Spec.StorageClassName != nil {
		settings.BackendClass = *backend.Spec.StorageClassName
	}
	record.Settings = config.Adopt(settings, a.classes[pv.Spec.StorageClassName])
	w.warnings = append(w.warnings, warningsAbout(settings)...)
	return record, nil
}

// runningSettings keeps the mode and the exports line as they were typed, so that a later edit by hand can be told from them.
func (a *adoption) runningSettings(deployment *appsv1.Deployment) (config.Settings, error) {
	container, pod := volume.ServerContainer(deployment), deployment.Spec.Template.Spec
	env := volume.Environment(container)
	s := config.Settings{
		ServerType:  config.Kernel,
		Durability:  config.Async,
		Mode:        env["FILEPERMISSIONS_MODE"],
		ExportsLine: env["CUSTOM_EXPORTS_CONFIG"],
		Requests:    container.Resources.Requests,
		Limits:      container.Resources.Limits,

		LegacyLimits: volume.LegacyLimits(container),
	}
	_, sync := env["SYNC"]
	if line, custom := s.ParsedExportsLine(); (custom && !line.Async()) || (s.ExportsLine == "" && sync) {
		s.Durability = config.Sync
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
		*seconds = cmp.Or(parsed, config.LegacyPeriod)
	}
	if pod.SecurityContext != nil && pod.SecurityContext.FSGroup != nil {
		s.FSGroup = new(uint32(*pod.SecurityContext.FSGroup))
	}
	if rules := a.Environment.Defaults.NodeRules; pod.Affinity != nil && equality.Semantic.DeepEqual(pod.Affinity.NodeAffinity, spec.LegacyNodeAffinity(rules)) {
		s.NodeRules = rules
	}
	return s, nil
}

func warningsAbout(s config.Settings) []string {
	if s.ExportsLine == "" {
		if s.Durability == config.Async {
			return []string{"it stays async until its server is replaced, so a power cut can lose acknowledged writes"}
		}
		return nil
	}
	if line, err := serverapi.ParseExportsLine(s.ExportsLine); err != nil {
		return []string{"its server cannot be replaced until CUSTOM_EXPORTS_CONFIG is corrected: " + err.Error()}
	} else if line.Async() {
		return []string{"its exports line says async, so it stays async even after its server is replaced"}
	}
	return nil
}
