package provision

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// quietClient drops the event that the library sends before every call of Provision, for which it has no option.
// A claim that waits is called on many times, and gets the reason from us.
type quietClient struct{ kubernetes.Interface }

type quietCore struct{ typedcorev1.CoreV1Interface }

type quietEvents struct{ typedcorev1.EventInterface }

const reasonProvisioning = "Provisioning"

func (c quietClient) CoreV1() typedcorev1.CoreV1Interface { return quietCore{c.Interface.CoreV1()} }

func (c quietCore) Events(namespace string) typedcorev1.EventInterface {
	return quietEvents{c.CoreV1Interface.Events(namespace)}
}

func (e quietEvents) CreateWithEventNamespace(event *corev1.Event) (*corev1.Event, error) {
	if event.Reason == reasonProvisioning {
		return event, nil
	}
	return e.EventInterface.CreateWithEventNamespace(event) //nolint:staticcheck // The library's sink calls this one.
}

func (e quietEvents) PatchWithEventNamespace(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	if event.Reason == reasonProvisioning {
		return event, nil
	}
	return e.EventInterface.PatchWithEventNamespace(event, patch) //nolint:staticcheck // The library's sink calls this one.
}
