// Package doctor checks an install of nfsrwx, its classes and its volumes.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/plugin/internal/inventory"
)

// Result is the outcome of a check.
type Result string

// Only a Problem fails the examination. A check is Skipped for a lack of rights.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Problem Result = "problem"
	Skipped Result = "skipped"
)

// Finding is one line of the report. Its JSON form is promised for ever.
type Finding struct {
	Result  Result `json:"result"`
	Check   string `json:"check"`
	Subject string `json:"subject,omitempty"`
	Message string `json:"message"`
}

// Doctor collects findings.
type Doctor struct {
	Reader   *inventory.Reader
	Findings []Finding

	// install is nil if the daemon was not found.
	install *inventory.Install
	// nodes are those that checkPlatform has seen.
	nodes []*corev1.Node
	// usesGanesha says that some class does.
	usesGanesha bool
	// usesCSI says that some class or volume needs the node plugin.
	usesCSI bool
}

// topic adds the findings of one check about one subject.
type topic struct {
	doctor         *Doctor
	check, subject string
}

func (d *Doctor) about(check, subject string) topic { return topic{d, check, subject} }

func (t topic) addf(result Result, format string, args ...any) {
	t.doctor.Findings = append(t.doctor.Findings, Finding{Result: result, Check: t.check, Subject: t.subject, Message: fmt.Sprintf(format, args...)})
}

// failed reports an error, if there is one.
func (t topic) failed(err error) bool {
	if apierrors.IsForbidden(err) {
		t.addf(Skipped, "%v", err)
	} else if err != nil {
		t.addf(Problem, "%v", err)
	}
	return err != nil
}

// Count returns how many findings have a result.
func (d *Doctor) Count(result Result) int {
	count := 0
	for _, finding := range d.Findings {
		if finding.Result == result {
			count++
		}
	}
	return count
}

// Examine changes nothing. It looks at the volumes of a namespace, or of all; a user who may not list those gets the ones in own.
func (d *Doctor) Examine(ctx context.Context, namespace, own string) {
	d.checkInstall(ctx)
	d.checkClasses(ctx)
	d.checkPlatform(ctx)
	d.checkVolumes(ctx, namespace, own)
	d.checkNodePlugin(ctx)
	d.checkSnapshots(ctx)
	d.checkOrphans(ctx)
}

func (d *Doctor) checkVolumes(ctx context.Context, namespace, own string) {
	volumes, err := d.Reader.Volumes(ctx, namespace)
	if apierrors.IsForbidden(err) && namespace != own {
		d.about("volume", "").addf(Skipped, "you may not list claims in all namespaces, so only %s is checked", own)
		namespace = own
		volumes, err = d.Reader.Volumes(ctx, own)
	}
	if d.about("volume", "").failed(err) {
		return
	}
	d.Reader.AddUsage(ctx, volumes)
	d.about("volume", "").failed(d.Reader.AddMountFaults(ctx, volumes, namespace))
	well := 0
	for _, v := range volumes {
		report, t := v.Report(), d.about("volume", volume.NameOf(v.Claim).String())
		d.usesCSI = d.usesCSI || volume.IsCSI(v.PV)
		switch usage := report.Usage; {
		case report.Fault:
			t.addf(Problem, "%s: %s", report.State, report.Message)
		case report.State == inventory.Unknown:
			t.addf(Skipped, "%s", report.Message)
		case report.State == volume.Starting:
			t.addf(Warning, "%s: %s", report.State, report.Message)
		case usage != nil && (almostFull(usage.UsedBytes, usage.FreeBytes) || almostFull(usage.UsedInodes, usage.FreeInodes)):
			t.addf(Warning, "over 90%% of its bytes or inodes are used; delete files, or raise the claim's request")
		case v.Status != nil && v.Status.LaxFilesystem != "":
			t.addf(Warning, "%s", serverapi.AdviseLax(v.Status.LaxFilesystem))
		case !v.IsGuest && len(nodesOnOldWay(v)) > 0:
			d.reportOldWay(ctx, t, v)
		case v.Objects != nil && volume.RunsFormerServer(v.Objects.Deployment):
			t.addf(Warning, "%s", inventory.AdviseRollout(v.Claim))
		case v.PV != nil && !volume.IsCSI(v.PV) && d.install != nil && d.install.NodePlugin:
			t.addf(Warning, "it is an nfs volume, which any pod can reach, and which is not in a backup by snapshots. To convert it now: kubectl nfsrwx convert %s", volume.NameOf(v.Claim))
		default:
			well++
		}
	}
	if well > 0 || len(volumes) == 0 {
		d.about("volume", "").addf(OK, "%d of %d are serving or parked, with nothing to report", well, len(volumes))
	}
}

func nodesOnOldWay(v *inventory.Volume) (nodes []string) {
	if v.Status != nil {
		for _, admitted := range v.Status.Admitted {
			if admitted.OldWay {
				nodes = append(nodes, admitted.Node)
			}
		}
	}
	return nodes
}

// reportOldWay names every pod on those nodes: a later one rides on the first one's connection, and keeps it open too.
func (d *Doctor) reportOldWay(ctx context.Context, t topic, v *inventory.Volume) {
	users, err := d.Reader.Users(ctx, v)
	if t.failed(err) {
		return
	}
	for _, node := range nodesOnOldWay(v) {
		var pods []string
		for _, pod := range users {
			if pod.Node == node {
				pods = append(pods, pod.FullName())
			}
		}
		t.addf(Warning, "node %s has a mount from before the conversion, through which an inline nfs volume there can still reach it. That ends once none of these is on that node: %s",
			node, cmp.Or(strings.Join(pods, ", "), "the pods that mount it without the claim"))
	}
}

func almostFull(used, free uint64) bool { return used/9 > free }

func (d *Doctor) checkOrphans(ctx context.Context) {
	orphans, err := d.Reader.Orphans(ctx)
	if d.about("orphan", "").failed(err) {
		return
	}
	for _, orphan := range orphans {
		if orphan.Reason == inventory.Deleted {
			d.about("orphan", orphan.Source()).addf(OK, "claim %s was deleted, and its disk is still kept. To bring it back: kubectl nfsrwx undelete %s", orphan.FormerClaim, orphan.Source())
			continue
		}
		d.about("orphan", orphan.Source()).addf(Warning, "%s: the disk is kept, as it may hold data. To use it: kubectl nfsrwx import %s. To delete it: kubectl nfsrwx delete %[2]s", orphan.Reason, orphan.Source())
	}
	if len(orphans) == 0 {
		d.about("orphan", "").addf(OK, "every disk has its claim")
	}
}
