package volumes

import (
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/servers"
)

// Need returns what the volume asks of its server.
func (v *Volume) Need() servers.Need {
	alone := v.Claim == nil && !v.release.isMounted()
	need := servers.Need{
		Record: v.Record, RecordErr: v.RecordErr, Unreadable: v.CheckFormats() != nil, Phase: v.phase, Wanted: v.wanted, Live: v.live, State: v.state, Token: v.token(),
		Released: v.release.isGoing(), Paused: v.paused(), Restart: v.allowsRestart,
		ClaimWaits: v.ClaimWaits(), AttachmentDone: v.ClaimIsBound() && v.IsGivenTo(v.Claim), HasClaim: v.Claim != nil,
		Claimed: v.claimant != nil, Asked: v.claimant != nil || len(v.askers) > 0, Named: len(v.Others) > 0,
		Unused:    alone && v.claimant == nil && len(v.Guests) == 0,
		Abandoned: alone && len(v.Others) == 0 && v.PV != nil && v.PV.Spec.ClaimRef != nil && v.PV.Spec.ClaimRef.UID != "",
		Claims:    v.Claims(), InUse: v.InUse, UseKnown: v.UseKnown,
	}
	if v.provisioning() {
		need.NewDisk = new(v.memory.Request.DiskRequest)
		need.NewDisk.AskedAt = v.memory.AskedAt
	}
	if v.Growing() {
		need.GrowTo = v.Claim.Spec.Resources.Requests.Storage()
	}
	if v.Claim != nil {
		if need.Claim = v.Claim; v.Claim.Spec.VolumeName != "" {
			need.HeldAddress, need.HeldSince = v.Record.Address, v.Claim.CreationTimestamp
		}
	}
	if v.PV != nil {
		need.PV, need.HeldAddress, need.HeldSince = v.PV, v.Promise.Address, v.PV.CreationTimestamp
	}
	return need
}
