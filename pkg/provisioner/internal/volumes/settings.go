package volumes

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/older"
	"github.com/nfsrwx/nfsrwx/pkg/internal/settings"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// chosen is what the class and the annotations say now. What only the daemon reads applies at once, and the rest with a rollout.
type chosen struct {
	// wanted are the settings as the class would have them, and live those that the daemon acts on.
	wanted, live settings.Settings
	// followsClass is false if the class is gone or cannot be read.
	followsClass, allowsRestart bool
	// ignored tells of what could not be read.
	ignored step.Verdict
}

func (v *Volume) readSettings() (c chosen) {
	ignore := func(format string, args ...any) {
		c.ignored = c.ignored.And(step.Warn(v.Subject, naming.EventSettingIgnored, format, args...))
	}
	// The record follows a restart only once the new server serves.
	running, defaults, isFormer := v.Record.Settings, v.Environment.Defaults, volume.RunsFormerServer(v.Deployment)
	if v.Deployment != nil && volume.IsRestarting(v.Deployment) {
		running = volume.AppliedSettings(v.Deployment, running)
	}
	var err error
	if c.wanted = running; v.handedOver() {
		if c.wanted, c.followsClass, err = settings.Following(running, defaults, v.Class); err != nil {
			ignore("%v", err)
		}
	}
	if c.followsClass {
		if c.wanted.ExportsLine, err = older.ExportsLine(c.wanted, defaults, v.Class, v.Claim); err != nil {
			ignore("the claim's CustomServerConfig does not apply: %v", err)
		}
	}
	// The former provisioner was async by accident, not by choice.
	if isFormer && !c.followsClass {
		c.wanted.Durability, c.wanted.FormerLimits = settings.Sync, nil
	}
	if v.handedOver() && v.Backend != nil {
		text := v.Backend.Annotations[naming.AnnotationAdmitted]
		if c.wanted, err = c.wanted.Admitting(text); err != nil {
			c.wanted.AllowedClients = running.AllowedClients
			ignore("annotation %s of the backend claim is %.60q, so the admitted clients stay as they are: %v", naming.AnnotationAdmitted, text, err)
		}
	}
	// Its server has nothing that would keep the replacement off a dead node.
	if c.live = c.wanted; isFormer {
		c.live.Failover = settings.Safe
	}
	if v.Backend != nil {
		if c.live, err = c.live.Overrule(v.Backend.Annotations); err != nil {
			ignore("%v", err)
		}
	}
	if v.handedOver() && v.Claim != nil && metav1.HasAnnotation(v.Claim.ObjectMeta, naming.AnnotationRollout) {
		text := v.Claim.Annotations[naming.AnnotationRollout]
		if c.allowsRestart, err = settings.ParseRollout(text); err != nil {
			ignore("annotation %s is %.40q, and is ignored; the only value that a claim can give is auto", naming.AnnotationRollout, text)
		}
	}
	return c
}

// readPolicy is all that a pooled volume reads of its class. The rest is its pool's.
func (v *Volume) readPolicy() (c chosen) {
	if v.handedOver() {
		c.live, c.followsClass, _ = settings.Following(v.Record.Settings, v.Environment.Defaults, v.Class) // The pool reports the error.
	}
	return c
}
