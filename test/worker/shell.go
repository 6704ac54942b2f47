package worker

import (
	"context"
	"io"
	"net"
	"strings"

	"github.com/pkg/errors"

	"github.com/nfsrwx/nfsrwx/test/proc"
)

// Shell runs a bash script as root on the worker, with -e and pipefail, and returns all that it printed.
// stdin may be nil. The other end is guest/shell.
func (w Worker) Shell(ctx context.Context, script string, stdin io.Reader) (string, error) {
	reply, err := w.exchange(ctx, script, stdin)
	if err != nil {
		return "", errors.Wrapf(err, "run %q on %s", script, w.Name())
	}
	end := strings.LastIndexByte(reply, 0)
	if end < 0 {
		return reply, errors.Errorf("run %q on %s: the connection ended before the script", script, w.Name())
	}
	output, status := reply[:end], reply[end+1:]
	if status != "0" {
		return output, errors.Errorf("run %q on %s: exit status %s\n%s", script, w.Name(), status, proc.Tail(output, 40))
	}
	return output, nil
}

func (w Worker) exchange(ctx context.Context, script string, stdin io.Reader) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(w.Address(), "2323"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	var request io.Reader = strings.NewReader(script + "\x00")
	if stdin != nil {
		request = io.MultiReader(request, stdin)
	}
	go func() {
		// A script may end without reading its input; a broken connection shows in the reply.
		_, _ = io.Copy(conn, request)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	reply, err := io.ReadAll(conn)
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return string(reply), err
}
