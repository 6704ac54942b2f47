package standin

// MarkInitialised says that a disk has its identity already, as one that comes from another cluster does.
func (k *Kubelet) MarkInitialised(identity string) {
	k.change(func() { k.initialised[identity] = true })
}
