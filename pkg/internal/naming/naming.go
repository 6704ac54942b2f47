// Package naming holds every name, label and annotation that nfsrwx writes or reads.
// They are stored in users' clusters, so none may change.
package naming

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Names shared with the provisioner whose volumes we take over.
const (
	// Former is what users call that provisioner.
	Former = "OpenEBS"

	Provisioner     = "openebs.io/nfsrwx"
	Lock            = "openebs.io-nfsrwx"
	ServerContainer = "nfs-server"
	DiskVolume      = "exports-dir"
	NFSPort         = "nfs"
	CASType         = "nfs-kernel"

	LabelCASType        = "openebs.io/cas-type"
	LabelVolume         = "persistent-volume"
	LabelServer         = "openebs.io/nfs-server"
	LabelClaimName      = "nfs.openebs.io/nfs-pvc-name"
	LabelClaimNamespace = "nfs.openebs.io/nfs-pvc-namespace"
	LabelClaimUID       = "nfs.openebs.io/nfs-pvc-uid"

	AnnotationConfig = "cas.openebs.io/config"
)

// Names of our own.
const (
	// Driver is the name of our CSI driver, and a second name of the provisioner.
	Driver = "nfsrwx.io"
	// Component is the source of our events and the manager of the fields that we write.
	Component   = "nfsrwx"
	GrantVolume = "grant"
	// Nodes is the ConfigMap by which servers know nodes, and its volume in a server pod.
	Nodes = "nfsrwx-nodes"
	// NodeKey is the Secret with which the node plugin proves its node.
	NodeKey = "nfsrwx-node-key"
	// DaemonKey is the Secret with which the daemon gives servers orders.
	DaemonKey = "nfsrwx-daemon-key"
	// UsageTicket is the Secret whose TicketFile lets the plugin read a server's status.
	UsageTicket = "nfsrwx-usage-ticket"
	// TicketFile is that Secret's one entry.
	TicketFile = "ticket"
	// Pulse is the Lease that shows that a daemon works.
	Pulse      = "nfsrwx-pulse"
	StatusPort = "status"
	ProvenPort = "nfs-nodes"
	ProofPort  = "proof"

	prefix = "nfsrwx.io/"

	// The record of a volume, on its backend claim and its PV.
	AnnotationFormat          = prefix + "format"
	AnnotationLayout          = prefix + "layout"
	AnnotationIdentity        = prefix + "identity"
	AnnotationSettings        = prefix + "settings"
	AnnotationAddress         = prefix + "address"
	AnnotationServerNamespace = prefix + "server-namespace"
	// AnnotationServerName, on a PV, is its own name, a slash and its server's. So a copy under another name has no claim on that server.
	AnnotationServerName = prefix + "server-name"
	// AnnotationClaimName keeps the whole name, which LabelClaimName may shorten.
	AnnotationClaimName = prefix + "claim-name"

	// AnnotationTokenDigest lets a backend claim that was made again recognise its claim's restore token.
	AnnotationTokenDigest = prefix + "key-digest"
	// AnnotationVolume, on a backend claim, and AnnotationBackend, on a PV, hold what it takes to make the other again.
	AnnotationVolume  = prefix + "volume"
	AnnotationBackend = prefix + "backend"

	// AnnotationPhase is on the backend claim. Deleting is on the PV, if there is one.
	AnnotationPhase = prefix + "phase"
	// AnnotationUID is the UID of the object that the phase was written on. A restore changes the one and not the other.
	AnnotationUID = prefix + "uid"
	// AnnotationDisksToDelete, beside the phase Deleting, lists the UIDs of the disks that may be released.
	AnnotationDisksToDelete = prefix + "disks-to-delete"
	// AnnotationBound, on a PV, holds its own UID and that of the claim that it was seen bound to.
	AnnotationBound = prefix + "bound"
	// AnnotationDisk, on a PV, holds the name and UID of the disk that its claim had.
	AnnotationDisk = prefix + "disk"
	// AnnotationReleased, on a disk, is its own UID once a deletion has given it its policy back.
	AnnotationReleased = prefix + "released"

	// On a backend claim, these overrule the class's settings of the same names.
	AnnotationFailover  = prefix + "failover"
	AnnotationIdleAfter = prefix + "idleAfter"
	AnnotationShield    = prefix + "autoscalerShield"

	// AnnotationRevision, on a pod template, is a digest of what it was made from.
	AnnotationRevision = prefix + "revision"
	// AnnotationKind, on a pod template, is "csi" if the server is made for that kind of volume.
	AnnotationKind = prefix + "kind"
	// AnnotationRollout is "auto" on a user's claim whose server may be restarted, or "manual" on a backend claim whose server may not.
	AnnotationRollout = prefix + "rollout"
	// AnnotationRestarting, on a Deployment, is the revision that has not been seen serving yet.
	AnnotationRestarting = prefix + "restarting"
	// AnnotationWasDown, beside AnnotationRestarting, says that the last server did not serve either.
	AnnotationWasDown = prefix + "was-down"
	// AnnotationAdmitted, on a backend claim, lists clients that may mount besides those that the class admits.
	AnnotationAdmitted = prefix + "admitted-clients"
	// AnnotationAdmittedPods, beside it, names the pod or the node that each of some of those addresses belongs to.
	AnnotationAdmittedPods = prefix + "admitted-pods"
	// AnnotationNodeList, on a server pod, is the version of the list of nodes that the kubelet was last prompted to pass on.
	AnnotationNodeList = prefix + "node-list"
	// AnnotationAcceptDisk, on a backend claim, names a disk that the next server may take although it lacks the volume's identity.
	AnnotationAcceptDisk = prefix + "accept-disk"
	// AnnotationDaemonKey, on a server pod and its template, is the public key by which the server knows the daemon.
	AnnotationDaemonKey = prefix + "daemon-key"
	// AnnotationDeletedNode, on a Deployment, names the deleted Node on which its last server may still run. The backend claim has a copy.
	AnnotationDeletedNode = prefix + "deleted-node"
	// AnnotationSkipDisarm, on a server pod, lets it be replaced without being prepared or asked for its clients.
	AnnotationSkipDisarm = prefix + "skip-disarm"
	// AnnotationUndoTo, on a Deployment, is Kubernetes' number for the last template that served.
	AnnotationUndoTo = prefix + "undo-to"
	// AnnotationFailedRevision, on a backend claim, keeps a rollout stopped after its Deployment was rolled back.
	AnnotationFailedRevision = prefix + "failed-revision"
	// AnnotationEndingPods, on the PV of a csi volume that does not serve, lists the UIDs of the pods that are overdue to end.
	AnnotationEndingPods = prefix + "ending-pods"
	// AnnotationPauseRepair, on a PV, stops the repair of its volume.
	AnnotationPauseRepair = prefix + "pause-repair"
	// LabelPool is on the objects of a server that holds many volumes, with the pool's name.
	LabelPool = prefix + "pool"
	// LabelSilentNode keeps servers off a node that they were moved from, until its next heartbeat.
	LabelSilentNode = prefix + "silent"
	// LabelLacksModule keeps kernel servers off a node on which one could not start. Its value is when, in Unix time.
	LabelLacksModule = prefix + "lacks-module"
	// AnnotationHidden marks a backend claim that has lost LabelCASType so that the former provisioner does not delete it.
	AnnotationHidden = prefix + "hidden"
	// AnnotationInitialise, on a server pod, lets it initialise a blank disk with that identity, or is serverapi.GrantDenied.
	AnnotationInitialise = prefix + "initialise"
	// AnnotationUnattached, on a server pod, is the block device of a disk that no attachment keeps from other nodes, and the ID of the container that reported it.
	AnnotationUnattached = prefix + "unattached-disk"
	// LabelUnmountOf marks the pod that holds a server back until its last node has unmounted such a disk.
	LabelUnmountOf = prefix + "unmount-of"
	// AnnotationWatched, on that pod, is the UID of the server pod that it was made for.
	AnnotationWatched = prefix + "watched"
	// AnnotationOwnNode, on a server pod, lists the addresses from which its node mounts, where the server cannot know them.
	AnnotationOwnNode = prefix + "own-node"
	// AnnotationOrigin is part of a copy's record: the identity of its source.
	AnnotationOrigin = prefix + "origin"
	// AnnotationBorn, on a pooled volume's PV, is when its claim was made. A PV that is made again is younger.
	AnnotationBorn = prefix + "born"
	// AnnotationSize, on a snapshot, is what its claim had asked for.
	AnnotationSize = prefix + "size"
	// AnnotationContent, on a disk's snapshot and its content, names the VolumeSnapshotContent of the tenant's snapshot that it was made for.
	AnnotationContent = prefix + "content"
	// AnnotationNamespaceUID, on a snapshot, lets a namespace that is younger than it restore it.
	AnnotationNamespaceUID = prefix + "namespace-uid"
	// AnnotationParked, on a Deployment, says why we have scaled it to nothing.
	AnnotationParked = prefix + "parked"
	// AnnotationGrowingTo, on a server pod, is a size. Setting it makes the kubelet look at the disk.
	AnnotationGrowingTo = prefix + "growing-to"
	// AnnotationRestartedFor, on a Deployment, is the size for which its server has had its one restart.
	AnnotationRestartedFor = prefix + "restarted-for"
	// AnnotationAddresses, on a Node, lists further addresses from which it mounts.
	AnnotationAddresses = prefix + "addresses"
	// AnnotationShielded, on a server pod, says that the autoscalers' annotations beside it are ours to remove.
	AnnotationShielded = prefix + "shielded"
	// AnnotationDeadClient, on a pod template, names the host whose client died in the last failover.
	AnnotationDeadClient = prefix + "dead-client"
	// AnnotationDiskOf, on a backend PV, is the namespace and name of the backend claim that we retain it for.
	AnnotationDiskOf = prefix + "disk-of"
	// AnnotationReclaimPolicy, on a backend PV, is the policy that it had before we set Retain.
	// On a volume's own PV it is the policy that waits for a restored claim to bind.
	AnnotationReclaimPolicy = prefix + "reclaim-policy"
	// LabelReclaimPolicy repeats it on a disk. Velero copies a PV's policy and labels to the disk that replaces it, but no annotations.
	LabelReclaimPolicy = AnnotationReclaimPolicy
	// AnnotationOwner, on a backend PV, names the cluster that may delete the disk, and has a digest of the PV's source.
	AnnotationOwner = prefix + "owner"

	// AnnotationRestoreToken is the same on a backend claim and its user's claim, so that they know each other after a restore.
	AnnotationRestoreToken = prefix + "key"
	// AnnotationState, on a bound claim, repeats its volume's state for those who may not see the server.
	AnnotationState = prefix + "state"
	// AnnotationAttachTo, on a backend claim or a pooled volume's PV, is the namespace, name and UID of the claim that an administrator gives it to.
	AnnotationAttachTo = prefix + "attach-to"
	// AnnotationConvertTo, on a backend claim, is the kind that its volume is to have, and the UID of the PV to replace.
	AnnotationConvertTo = prefix + "convert-to"
	// FinalizerConverting keeps the backend claim, and so the record, while a conversion leaves the volume without a PV.
	FinalizerConverting = prefix + "converting"
	// AnnotationAutoConvert is "false" on the backend claim of an nfs volume that is to stay one.
	AnnotationAutoConvert = prefix + "autoConvert"
	// LabelPlugin is on a node whose plugin can keep an nfs mount admitted. The kubelet sets it as the plugin registers.
	LabelPlugin = prefix + "node-plugin"
	// AnnotationKeepDeleted, on a PV, is for how long it is kept without its claim, where that is not the default. AnnotationKeptUntil is when that ends.
	AnnotationKeepDeleted = prefix + "keep-deleted"
	AnnotationKeptUntil   = prefix + "kept-until"
	// Gate is the scheduling gate of a server whose disk has no attachment, and AnnotationGating marks a Deployment that we have paused to add it.
	Gate             = prefix + "last-node-has-let-go"
	AnnotationGating = prefix + "gating"
	// AnnotationMountedOn, on the backend claim of such a disk, is that claim's UID, the UID of the pod that may have the disk mounted, and its node.
	AnnotationMountedOn = prefix + "mounted-on"
	// AnnotationStartEmpty is "true" on a restored claim that gets a new volume.
	AnnotationStartEmpty = prefix + "start-empty"
	// AnnotationFilledFrom, on a bound claim, is the source that Velero gave it. That source is stale in any copy of the claim.
	AnnotationFilledFrom = prefix + "filled-from"
	// AnnotationImport, on a disk's PV, holds what an import needs in order to go on. It is removed at the end.
	AnnotationImport = prefix + "import"
)

// Names that Velero defines.
const (
	LabelRestore = "velero.io/restore-name"
	LabelBackup  = "velero.io/backup-name"
	// LabelSnapshot is on a claim that was backed up by a CSI snapshot.
	LabelSnapshot = "velero.io/volume-snapshot-name"
	// LabelDataMover is in the selector of a claim that the data mover is to give a volume.
	LabelDataMover         = "velero.io/dynamic-pv-restore"
	LabelExcludeFromBackup = "velero.io/exclude-from-backup"
	// LabelSnapshotClass marks the VolumeSnapshotClass that Velero takes for a driver.
	LabelSnapshotClass = "velero.io/csi-volumesnapshot-class"
	// DataDownload is the kind that owns the claim which the data mover fills, and DataUpload the one that it reads.
	DataDownload = "DataDownload"
	DataUpload   = "DataUpload"
	// FileRestoreContainer is the init container that holds a pod until its volumes' files are back.
	FileRestoreContainer = "restore-wait"
)

// Names that Kubernetes defines but does not export from its API module.
const (
	ClaimProtection = "kubernetes.io/pvc-protection"
	NoProvisioner   = "kubernetes.io/no-provisioner"
	TaintShutdown   = "node.cloudprovider.kubernetes.io/shutdown"
	// LibraryFinalizer is the provisioner library's, on PVs.
	LibraryFinalizer = "external-provisioner.volume.kubernetes.io/finalizer"

	AnnotationProvisionedBy      = "pv.kubernetes.io/provisioned-by"
	AnnotationMigratedTo         = "pv.kubernetes.io/migrated-to"
	AnnotationBoundByController  = "pv.kubernetes.io/bound-by-controller"
	AnnotationClaimProvisioner   = "volume.kubernetes.io/storage-provisioner"
	AnnotationDeploymentRevision = "deployment.kubernetes.io/revision"
	AnnotationSelectedNode       = "volume.kubernetes.io/selected-node"
	AnnotationDefaultClass       = "storageclass.kubernetes.io/is-default-class"
	AnnotationBetaDefaultClass   = "storageclass.beta.kubernetes.io/is-default-class"
)

// Names that the snapshot controller defines.
const (
	ContentProtection              = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection"
	SourceProtection               = "snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection"
	AnnotationSnapshotDeleted      = "snapshot.storage.kubernetes.io/volumesnapshot-being-deleted"
	AnnotationDefaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"
)

// Longhorn is the name of its CSI driver.
const Longhorn = "driver.longhorn.io"

// Names that EKS and virtual-kubelet define.
const (
	// ComputeType is a label of nodes. As an annotation with the value ec2, it keeps a pod from Fargate.
	ComputeType      = "eks.amazonaws.com/compute-type"
	Fargate          = "fargate"
	FargateScheduler = "fargate-scheduler"
	LabelNodeType    = "type"
	VirtualKubelet   = "virtual-kubelet"
)

// Names that autoscalers define.
const (
	// Karpenter is its API group.
	Karpenter              = "karpenter.sh"
	LabelNodePool          = "karpenter.sh/nodepool"
	AnnotationSafeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	AnnotationDoNotDisrupt = "karpenter.sh/do-not-disrupt"
	TaintDisrupted         = "karpenter.sh/disrupted"
)

// IsProvisioner reports whether a name is either of ours.
func IsProvisioner(name string) bool { return name == Provisioner || name == Driver }

const serverPrefix = "nfs-"

// Server returns the name that a volume's own server is given: that of its backend claim, Deployment and Service.
func Server(namespace, volume string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: serverPrefix + volume}
}

// ServerIn returns the server that a PV's record names. Before format 3 that was always the volume's own, and a PV with no record is taken to have it in the given namespace.
func ServerIn(record map[string]string, volume, namespace string) types.NamespacedName {
	server := Server(cmp.Or(record[AnnotationServerNamespace], namespace), volume)
	if name, named := strings.CutPrefix(record[AnnotationServerName], volume+"/"); named {
		server.Name = name
	}
	return server
}

// UnmountWatcher returns the name of the pod that has LabelUnmountOf.
func UnmountWatcher(server types.NamespacedName) string { return server.Name + "-unmount" }

// IsServerName reports whether Server could have returned a name.
func IsServerName(name string) bool { return strings.HasPrefix(name, serverPrefix) }

// IsGeneratedServerName reports whether a name is that of the server of a volume that was provisioned for a claim.
func IsGeneratedServerName(name string) bool {
	return strings.HasPrefix(name, serverPrefix+VolumeOfClaim(""))
}

// Volume returns the name of the one volume that a server holds. It is for when only the server is known.
func Volume(server types.NamespacedName) string {
	return strings.TrimPrefix(server.Name, serverPrefix)
}

// VolumeOfClaim returns the name of the PV that is provisioned for a claim.
func VolumeOfClaim(uid types.UID) string {
	return "pvc-" + string(uid)
}

// LabelValue returns an object's name, shortened with a hash if a label cannot hold it.
func LabelValue(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	hash := Digest([]byte(name))
	return name[:validation.LabelValueMaxLength-len(hash)-1] + "-" + hash
}

// Digest returns a short hash that is fit for a label.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}

// HasOwnKey reports whether any of the annotations is one of ours.
func HasOwnKey(annotations map[string]string) bool {
	for key := range annotations {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// SetByOthers reports whether a label or annotation of a PV or a backend claim comes from a person or their tools,
// and so would be lost if the object were made again without it.
func SetByOthers(key string) bool {
	switch key {
	case AnnotationAdmitted, AnnotationAdmittedPods, AnnotationPauseRepair, AnnotationRollout, AnnotationFailedRevision, AnnotationFailover, AnnotationIdleAfter, AnnotationShield, AnnotationAutoConvert:
		return true
	case LabelCASType, LabelVolume, LabelRestore, LabelBackup:
		return false
	}
	domain, _, _ := strings.Cut(key, "/")
	return !Reserved(key) && !slices.Contains(kubernetesDomains, domain)
}

// kubernetesDomains are those under which Kubernetes and kubectl keep their own books on claims and PVs.
var kubernetesDomains = []string{"pv.kubernetes.io", "volume.kubernetes.io", "volume.beta.kubernetes.io", "kubectl.kubernetes.io"}

// Reserved reports whether a label or annotation is ours alone to set on a server.
func Reserved(key string) bool {
	switch key {
	case LabelServer, LabelClaimName, LabelClaimNamespace, LabelClaimUID, "pod-template-hash":
		return true
	}
	return strings.HasPrefix(key, prefix)
}
