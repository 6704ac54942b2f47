package serverapi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/pkg/errors"
)

// This file has both ends of Pool. A path names its pool, as another server may have got the pod's address.

const (
	// orderTimeout allows for a slow disk. An order that takes longer goes on, and its repeat waits for it.
	orderTimeout = 30 * time.Second
	// MaxContents has room for MaxDirectories that are all damaged, and MaxSnapshots.
	MaxContents = 2 << 20
)

// Every order has a Directory as its body, and reads the part that it needs.
var poolCalls = map[string]func(context.Context, Pool, Directory, *json.Encoder) error{
	"create": func(ctx context.Context, p Pool, o Directory, _ *json.Encoder) error { return p.Create(ctx, o) },
	"update": func(ctx context.Context, p Pool, o Directory, _ *json.Encoder) error { return p.Update(ctx, o) },
	"remove": func(ctx context.Context, p Pool, o Directory, _ *json.Encoder) error {
		return p.Remove(ctx, o.Identity)
	},
	"grow": func(ctx context.Context, p Pool, o Directory, _ *json.Encoder) error { return p.Grow(ctx, o.Size) },
	"read": func(ctx context.Context, p Pool, o Directory, answer *json.Encoder) error {
		directory, err := p.Read(ctx, o.Identity)
		if err != nil {
			return err
		}
		answer.SetEscapeHTML(false)
		return answer.Encode(directory)
	},
}

func poolPath(pool, call string) string { return "/pools/" + pool + "/" + call }

// ContentsPath answers whoever may read the status.
func ContentsPath(pool string) string { return poolPath(pool, "contents") }

func handlePool(api API, handle func(method, path string, call func(*http.Request, io.Writer) error)) {
	handle(http.MethodGet, ContentsPath("{pool}"), func(request *http.Request, answer io.Writer) error {
		pool, err := api.Pool(request.PathValue("pool"))
		if err != nil {
			return err
		}
		contents, err := pool.List(request.Context())
		if err != nil {
			return err
		}
		return json.NewEncoder(answer).Encode(contents)
	})
	for name, call := range poolCalls {
		handle(http.MethodPost, poolPath("{pool}", name), func(request *http.Request, answer io.Writer) error {
			var body Directory
			if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
				return errors.Wrap(err, "read the order")
			}
			pool, err := api.Pool(request.PathValue("pool"))
			if err != nil {
				return err
			}
			// To stop half way would only repeat the work.
			return call(context.WithoutCancel(request.Context()), pool, body, json.NewEncoder(answer))
		})
	}
}

// Pool is part of API.
func (c Caller) Pool(identity string) (Pool, error) {
	if !IsIdentity(identity) {
		return nil, errors.Errorf("%.40q is not a pool's identity", identity)
	}
	return poolCaller{c, identity}, nil
}

type poolCaller struct {
	caller   Caller
	identity string
}

func (c poolCaller) order(ctx context.Context, name string, directory Directory, read func(*json.Decoder) error) error {
	body, err := directory.JSON()
	if err != nil {
		return errors.Wrap(err, "write the order")
	}
	return c.caller.call(ctx, call{method: http.MethodPost, path: poolPath(c.identity, name), body: body, timeout: orderTimeout, read: read})
}

// Create checks first, as a server would cut off an order that is too long without a word.
func (c poolCaller) Create(ctx context.Context, directory Directory) error {
	if err := directory.Check(); err != nil {
		return err
	}
	return c.order(ctx, "create", directory, nil)
}

func (c poolCaller) Update(ctx context.Context, directory Directory) error {
	if err := directory.Check(); err != nil {
		return err
	}
	return c.order(ctx, "update", directory, nil)
}

func (c poolCaller) Remove(ctx context.Context, identity string) error {
	return c.order(ctx, "remove", Directory{Identity: identity}, nil)
}

func (c poolCaller) Grow(ctx context.Context, room int64) error {
	return c.order(ctx, "grow", Directory{Size: room}, nil)
}

func (c poolCaller) Read(ctx context.Context, identity string) (directory Directory, err error) {
	err = c.order(ctx, "read", Directory{Identity: identity}, func(answer *json.Decoder) error { return answer.Decode(&directory) })
	return directory, err
}

func (c poolCaller) List(ctx context.Context) (contents Contents, err error) {
	err = c.caller.call(ctx, call{
		method: http.MethodGet, path: ContentsPath(c.identity), timeout: orderTimeout, maxReply: MaxContents, read: func(answer *json.Decoder) error { return answer.Decode(&contents) },
	})
	return contents, err
}
