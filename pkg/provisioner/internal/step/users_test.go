package step

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nfsrwx/nfsrwx/pkg/internal/volume"
)

func TestAskersShareOnlyAListThatBeganAfterTheyAsked(t *testing.T) {
	var lists PodLists
	claim := types.NamespacedName{Namespace: "team", Name: "data"}
	var begun atomic.Int32
	list := func() volume.Users {
		number := begun.Add(1)
		time.Sleep(50 * time.Millisecond)
		return volume.Users{claim: {{Node: strconv.Itoa(int(number))}}}
	}
	const askers = 100
	var asking sync.WaitGroup
	for range askers {
		asking.Go(func() {
			before := begun.Load()
			users, err := lists.of("team", func() (volume.Users, error) { return list(), nil })
			assert.NoError(t, err)
			number, _ := strconv.Atoi(users[claim][0].Node)
			assert.Greater(t, number, int(before))
		})
		time.Sleep(time.Millisecond)
	}
	asking.Wait()
	assert.Less(t, int(begun.Load()), askers)
	assert.Empty(t, lists.byNamespace)
}

func TestAFailedListIsNotTakenForAnEmptyOne(t *testing.T) {
	var lists PodLists
	_, err := lists.of("team", func() (volume.Users, error) { return nil, assert.AnError })
	assert.ErrorIs(t, err, assert.AnError)
}
