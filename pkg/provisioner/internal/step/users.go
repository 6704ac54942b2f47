package step

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

// PodLists lets the volumes of a namespace that are deleted together share one live list of its pods. Its zero value is ready.
type PodLists struct {
	mutex sync.Mutex
	// A namespace has an entry only while someone asks about it.
	byNamespace map[string]*podList
}

type podList struct {
	askers int

	mutex sync.Mutex
	began time.Time
	users volume.Users
}

// of returns the result of a list that began after the call did.
func (p *PodLists) of(namespace string, read func() (volume.Users, error)) (volume.Users, error) {
	asked, list := time.Now(), p.countAsker(namespace, 1)
	defer p.countAsker(namespace, -1)
	list.mutex.Lock()
	defer list.mutex.Unlock()
	if !list.began.After(asked) {
		began := time.Now()
		users, err := read()
		if err != nil {
			return nil, err
		}
		list.began, list.users = began, users
	}
	return list.users, nil
}

func (p *PodLists) countAsker(namespace string, change int) *podList {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.byNamespace == nil {
		p.byNamespace = map[string]*podList{}
	}
	list := cmp.Or(p.byNamespace[namespace], &podList{})
	p.byNamespace[namespace] = list
	if list.askers += change; list.askers == 0 {
		delete(p.byNamespace, namespace)
	}
	return list
}

// UsersOf reads live the pods that are on a node, have not ended, and name any of the claims.
func (t *Tools) UsersOf(ctx context.Context, claims ...types.NamespacedName) (all []volume.User, err error) {
	listed := map[string]volume.Users{}
	for _, claim := range claims {
		users, known := listed[claim.Namespace]
		if !known {
			if users, err = t.Pods.of(claim.Namespace, func() (volume.Users, error) { return t.listUsers(ctx, claim.Namespace) }); err != nil {
				return nil, err
			}
		}
		listed[claim.Namespace], all = users, append(all, users[claim]...)
	}
	return all, nil
}

func (t *Tools) listUsers(ctx context.Context, namespace string) (volume.Users, error) {
	pods, err := t.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"})
	if err != nil {
		return nil, errors.Wrapf(err, "list the pods of namespace %s", namespace)
	}
	return volume.UsersAmong(pods.Items), nil
}
