// Package serverpod talks to a server's pod. A network policy may forbid its status port, so nothing vital rests on that.
package serverpod

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	"github.com/nfsrwx/nfsrwx/pkg/internal/naming"
	"github.com/nfsrwx/nfsrwx/pkg/internal/serverapi"
)

const (
	timeout = 3 * time.Second
	// flushTimeout allows for some GiB that wait in memory.
	flushTimeout = 45 * time.Second
	maxReply     = 16 << 10
)

// ErrNotStopping means that the kubelet has yet to signal the server.
var ErrNotStopping = errors.New("the server is not stopping")

// Status asks a server how its volume is.
func Status(ctx context.Context, pod *corev1.Pod) (serverapi.Status, error) {
	var status serverapi.Status
	body, err := call(ctx, timeout, pod, http.MethodGet, serverapi.StatusPath)
	if err == nil {
		err = json.Unmarshal(body, &status)
	}
	return status, errors.Wrapf(err, "ask pod %s/%s for its status", pod.Namespace, pod.Name)
}

// Hurry ends a stopping server's wait for its node's clients.
func Hurry(ctx context.Context, pod *corev1.Pod) error {
	_, err := call(ctx, timeout, pod, http.MethodPost, serverapi.HurryPath)
	return errors.Wrapf(err, "hurry pod %s/%s", pod.Namespace, pod.Name)
}

// Watched tells a stopping server that its successor will wait for the disk's unmount.
func Watched(ctx context.Context, pod *corev1.Pod) error {
	_, err := call(ctx, timeout, pod, http.MethodPost, serverapi.WatchedPath)
	return errors.Wrapf(err, "let pod %s/%s stop", pod.Namespace, pod.Name)
}

// Flush returns once a server's disk has all that the server has acknowledged.
func Flush(ctx context.Context, pod *corev1.Pod) error {
	_, err := call(ctx, flushTimeout, pod, http.MethodPost, serverapi.FlushPath)
	return errors.Wrapf(err, "ask pod %s/%s", pod.Namespace, pod.Name)
}

func call(ctx context.Context, timeout time.Duration, pod *corev1.Pod, method, path string) ([]byte, error) {
	if pod.Status.PodIP == "" {
		return nil, errors.New("it has no address")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(serverapi.StatusPort))+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set(serverapi.TokenHeader, pod.Annotations[naming.AnnotationToken])
	// An http.Transport would start three goroutines for a connection that serves one request.
	connection, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", request.Host)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()
	request.Close = true
	if err := request.Write(connection); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	response, err := http.ReadResponse(bufio.NewReaderSize(io.LimitReader(connection, maxReply), 512), request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(response.Body)
	case http.StatusConflict:
		return nil, ErrNotStopping
	}
	return nil, errors.Errorf("it answers with status %d", response.StatusCode)
}
