package serverapi

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nfsrwx/nfsrwx/pkg/internal/keys"
)

const somePool, someVolume = "00000000-0000-0000-0000-00000000f001", "00000000-0000-0000-0000-000000000001"

// onePool is a server whose pool has room for one volume.
type onePool struct {
	obedient
	held chan Directory
}

func (o *onePool) Pool(identity string) (Pool, error) {
	if identity != somePool {
		return nil, errors.New("another pool")
	}
	return o, nil
}

func (o *onePool) Create(_ context.Context, directory Directory) error {
	select {
	case o.held <- directory:
		return nil
	default:
		return errors.Wrap(ErrNoRoom, "full")
	}
}

func (o *onePool) Read(context.Context, string) (Directory, error) { return <-o.held, nil }
func (*onePool) Update(context.Context, Directory) error           { return ErrNoDirectory }
func (*onePool) Remove(_ context.Context, identity string) error {
	return errors.New("kept " + identity)
}
func (*onePool) Grow(_ context.Context, size int64) error { return errors.Errorf("not to %d", size) }

func (*onePool) List(context.Context) (contents Contents, _ error) {
	largest := Usage{someVolume, MaxSize, MaxSize, MaxSize, MaxSize, true, Directory{}.Digest(), ""}
	contents.Directories = slices.Repeat([]Usage{largest}, MaxSnapshots)
	largest.Damage = strings.Repeat("x", 500)
	contents.Directories = append(contents.Directories, slices.Repeat([]Usage{largest}, MaxDirectories)...)
	return contents, nil
}

func TestAPoolsOrdersAndRefusalsArriveWhole(t *testing.T) {
	key, ctx := keys.New(), t.Context()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		assert.NoError(t, Serve(listener, http.NewServeMux(), &onePool{held: make(chan Directory, 1)}, func() keys.Public { return keys.PublicOf(key) }))
	}()
	certificate, err := keys.Certify(key, "")
	require.NoError(t, err)
	daemon := Caller{Address: listener.Addr().String(), TLS: keys.ClientTLS(certificate)}
	poolOf := func(caller Caller, identity string) Pool {
		pool, err := caller.Pool(identity)
		require.NoError(t, err)
		return pool
	}
	pool := poolOf(daemon, somePool)
	largest := Directory{someVolume, MaxSize, Permissions{UID: new(uint32(0)), Mode: "g+s"}, somePool, true, json.RawMessage(`"` + strings.Repeat("<", MaxRecord-2) + `"`)}

	withTicket := Caller{Address: daemon.Address, Header: http.Header{TicketHeader: {Ticket(key)}}}
	require.ErrorIs(t, poolOf(withTicket, somePool).Create(ctx, largest), ErrUnknownKey)
	require.ErrorContains(t, poolOf(daemon, someVolume).Create(ctx, largest), "another pool")
	require.NoError(t, pool.Create(ctx, largest))
	assert.ErrorIs(t, pool.Create(ctx, largest), ErrNoRoom)
	assert.ErrorIs(t, pool.Update(ctx, largest), ErrNoDirectory)
	assert.ErrorContains(t, pool.Remove(ctx, someVolume), "kept "+someVolume)
	assert.ErrorContains(t, pool.Grow(ctx, 7), "not to 7")
	stored, err := pool.Read(ctx, someVolume)
	require.NoError(t, err)
	assert.Equal(t, largest, stored)
	contents, err := poolOf(withTicket, somePool).List(ctx)
	require.NoError(t, err)
	assert.Len(t, contents.Directories, MaxDirectories+MaxSnapshots)
	_, err = poolOf(withTicket, somePool).Read(ctx, someVolume)
	assert.ErrorIs(t, err, ErrUnknownKey)
	_, err = poolOf(Caller{Address: daemon.Address, Header: http.Header{}}, somePool).List(ctx)
	assert.ErrorIs(t, err, ErrUnknownKey)
}

func TestADirectoryThatNoPoolCouldHoldIsRefused(t *testing.T) {
	for want, directory := range map[string]Directory{
		`"../x" is not`:    {Identity: "../x", Size: MinDirectorySize},
		"1048575 bytes":    {Identity: someVolume, Size: MinDirectorySize - 1},
		"1125899906842625": {Identity: someVolume, Size: MaxSize + 1},
		"has 8193 bytes":   {Identity: someVolume, Size: MinDirectorySize, Record: make([]byte, MaxRecord+1)},
		"rwz":              {Identity: someVolume, Size: MinDirectorySize, Permissions: Permissions{Mode: "u+rwz"}},
	} {
		assert.ErrorContains(t, directory.Check(), want)
	}
}
