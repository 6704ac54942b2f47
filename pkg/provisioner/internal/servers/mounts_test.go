package servers

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAskersShareOnlyAListThatBeganAfterTheyAsked(t *testing.T) {
	var surveys mountSurveys
	var begun atomic.Int32
	list := func() map[string][]mount {
		number := begun.Add(1)
		time.Sleep(50 * time.Millisecond)
		return map[string][]mount{"claim": {{pod: strconv.Itoa(int(number))}}}
	}
	const askers = 100
	var asking sync.WaitGroup
	for range askers {
		asking.Go(func() {
			before := begun.Load()
			mounts, err := surveys.of("team", func() (map[string][]mount, error) { return list(), nil })
			assert.NoError(t, err)
			number, _ := strconv.Atoi(mounts["claim"][0].pod)
			assert.Greater(t, number, int(before))
		})
		time.Sleep(time.Millisecond)
	}
	asking.Wait()
	assert.Less(t, int(begun.Load()), askers)
	assert.Empty(t, surveys.byNamespace)
}

func TestAFailedListIsNotTakenForAnEmptyOne(t *testing.T) {
	var surveys mountSurveys
	_, err := surveys.of("team", func() (map[string][]mount, error) { return nil, assert.AnError })
	assert.ErrorIs(t, err, assert.AnError)
}
