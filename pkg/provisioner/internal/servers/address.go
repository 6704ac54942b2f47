package servers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/objects"
	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
	"github.com/nfsrwx/nfsrwx/pkg/provisioner/internal/step"
)

// AddressUse is what keeps a Service from having an address.
type AddressUse struct {
	// Outside says that it is not in the cluster's range, and Holder is another Service that has it.
	Outside bool
	Holder  types.NamespacedName
	// HolderYields is true of a server's Service, and Mounted if a pod of the volume has started, and so may have the address mounted.
	HolderYields, Mounted bool
}

// addressToRecord follows the Service where clients allow that. They resolve a name once, so the Service must return where it is now.
// A csi volume's have mounted the recorded address, so that stays if it can.
func (s *Server) addressToRecord() string {
	address := volume.AddressOf(s.Service)
	if s.Published() && !s.Need.Unreadable && s.Promise.FixedAddress == "" && address != "" && s.rivalAt(address) == nil && (!s.Record.Terms.CSI || s.wantedAddress() == "") {
		return address
	}
	return s.Record.Address
}

// wantedAddress returns the address that the Service must have, or "" if any will do.
func (s *Server) wantedAddress() string {
	address := s.Record.Address
	if s.Promise.FixedAddress == "" && (s.rivalAt(address) != nil || (address == s.memory.LostAddress && address != volume.AddressOf(s.Service))) {
		return ""
	}
	return address
}

// HasOwnAddress reports whether the Service has an address at which this volume may serve.
func (s *Server) HasOwnAddress() bool {
	address := volume.AddressOf(s.Service)
	return address != "" && s.Service.DeletionTimestamp == nil && (address == s.wantedAddress() || (s.wantedAddress() == "" && s.rivalAt(address) == nil))
}

// rivalAt returns the PV of another volume that has a better right to an address, or nil. An address that this volume never had is any other's.
// Of two volumes that name one, the one that is bound keeps it, and then the older.
func (s *Server) rivalAt(address string) *corev1.PersistentVolume {
	var since metav1.Time
	if address == s.Need.HeldAddress {
		since = s.Need.HeldSince
	}
	for _, pv := range s.Rivals {
		outranks := !since.Before(&pv.CreationTimestamp)
		if bound := pv.Status.Phase == corev1.VolumeBound; bound != s.Need.HasClaim {
			outranks = bound
		}
		if pv.Name != s.Record.Volume && volume.AddressOfVolume(pv) == address && (since.IsZero() || outranks) {
			return pv
		}
	}
	return nil
}

// yieldAddress removes a Service that Kubernetes has given another volume's address, while that volume's own was missing.
// Volumes of the root layout all export / with fsid=0, so a client could not tell the servers apart.
func (s *Server) yieldAddress() step.Verdict {
	address := volume.AddressOf(s.Service)
	rival := s.rivalAt(address)
	if rival == nil || s.Service.DeletionTimestamp != nil {
		return step.Nothing
	}
	// Earlier releases could leave two PVs with one address. Only a person knows whose clients can be restarted.
	if address == s.Promise.FixedAddress {
		return s.addressIsShared(rival)
	}
	return s.replaceService().Then(step.Note("wait before the next address", func(a *step.Actor) { s.memory.Yielded = a.Clock.Now() }))
}

func (s *Server) addressIsShared(rival *corev1.PersistentVolume) step.Verdict {
	return step.Blocked("the volume's address, %s, is also that of PV %s. One of the two needs another address. %s", s.Promise.FixedAddress, rival.Name, s.adviseNewAddress())
}

func (s *Server) adviseNewAddress() string {
	return fmt.Sprintf("If you remove this volume's PV, nfsrwx creates it again on the same disk with a new address, and pods that you then restart can mount it. To remove it: "+
		`kubectl delete pv %s --wait=false; kubectl patch pv %[1]s -p '{"metadata":{"finalizers":null}}'`, s.Record.Volume)
}

// ifFree goes on if an address can be had. It gives one up that cannot, unless the PV fixes it or a client may have it mounted.
func (s *Server) ifFree(address string, then step.Verdict) step.Verdict {
	if !s.memory.Address.IsFresh(s.Round, address) {
		return step.Do(step.Find("look for whoever has the address "+address, &s.memory.Address, address, func(ctx context.Context, a *step.Actor) (AddressUse, error) {
			return s.readAddressUse(ctx, a, address)
		}))
	}
	use := s.memory.Address.Value
	held := use.Holder.Name != ""
	switch {
	case !held && !use.Outside:
		return then
	// The last case is that of a restore into another cluster. A pod that has yet to start will look the new address up.
	case !s.Published(), use.Outside && s.Promise.FixedAddress == "", s.Promise.Kind == volume.CSI && !use.HolderYields && !use.Mounted:
		return step.Do(step.Note("give the address up", func(*step.Actor) { s.memory.LostAddress = address }))
	case !held:
		return step.Blocked("the address in PV %s, %s, is outside this cluster's Service range, and cannot be edited. %s", s.Record.Volume, address, s.adviseNewAddress())
	}
	const taken = "the volume's address, %s, is held by Service %s. Delete that Service and create it again, so that it gets another"
	if !use.HolderYields {
		return step.Blocked(taken, address, use.Holder)
	}
	// As a failure it is tried again soon, and reported only if it lasts.
	return step.Do(step.Check("wait for the address", func(context.Context, *step.Actor) error {
		s.memory.Address = nil
		return step.Refuse(taken, address, use.Holder)
	}))
}

func (s *Server) readAddressUse(ctx context.Context, a *step.Actor, address string) (use AddressUse, err error) {
	// A dry run checks only that the address is in the cluster's range.
	trial := objects.Service(s.Record)
	trial.Name, trial.GenerateName, trial.Spec.ClusterIP = "", "nfs-trial-", address
	use.Outside = apierrors.IsInvalid(a.TryCreating(ctx, trial))
	if use.Holder, err = holderOf(ctx, a, address); err != nil || use.Holder.Name == "" {
		return use, err
	}
	if use.HolderYields = naming.IsServerName(use.Holder.Name) && a.Cache.Namespaces[use.Holder.Namespace] != nil; use.HolderYields {
		a.Changed(use.Holder)
	}
	users, err := a.UsersOf(ctx, s.Need.Claims...)
	use.Mounted = slices.ContainsFunc(users, func(user volume.User) bool { return user.Started })
	return use, err
}

// holderOf returns the Service, other than the server's own, that has an address, or the zero value.
func holderOf(ctx context.Context, a *step.Actor, address string) (holder types.NamespacedName, err error) {
	holders, err := a.Client.CoreV1().Services("").List(ctx, metav1.ListOptions{FieldSelector: "spec.clusterIP=" + address})
	if apierrors.IsBadRequest(err) {
		// Before Kubernetes 1.31 there is no such selector.
		holders, err = a.Client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return holder, err
	}
	for i := range holders.Items {
		if service := &holders.Items[i]; service.Spec.ClusterIP == address && volume.NameOf(service) != a.Server {
			return volume.NameOf(service), nil
		}
	}
	return holder, nil
}
