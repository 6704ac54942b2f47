package kernel

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// handleCache tells nfsd which export a file handle belongs to. For what it lacks, nfsd asks mountd.
const handleCache = "/proc/net/rpc/nfsd.fh/"

// Hold makes nfsd forget one volume of a pool, while mountd is paused. That volume's requests then wait, or are told to come again, as they are for any slow mountd.
// The other volumes stay in the cache, so it must not be flushed meanwhile.
func (e *Engine) Hold(ctx context.Context, identity string, meanwhile func() error) error {
	e.exported.mutex.Lock()
	defer e.exported.mutex.Unlock()
	defer e.mountd.Resume()
	if err := e.mountd.Pause(ctx); err != nil {
		return err
	}
	content, err := os.ReadFile(handleCache + "content")
	for _, entry := range expiredEntries(string(content), identity, time.Now()) {
		if err == nil {
			err = os.WriteFile(handleCache+"channel", []byte(entry), 0)
		}
	}
	if err != nil {
		return errors.Wrap(err, "hold the volume's requests")
	}
	return meanwhile()
}

// expiredEntries repeats a volume's entries with a time that has passed. One with no path would tell a request that finds it that its handle is stale.
func expiredEntries(content, identity string, now time.Time) (entries []string) {
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) != 4 || strings.HasPrefix(line, "#") || !strings.HasSuffix(fields[3], "/"+identity) {
			continue
		}
		// The kernel prints the key as numbers, and reads it as bytes.
		key, _ := hex.DecodeString(strings.TrimPrefix(fields[2], "0x"))
		for word := key; len(word) >= 4; word = word[4:] {
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		entries = append(entries, fmt.Sprintf("%s %s \\x%x %d %s\n", fields[0], fields[1], key, now.Unix()-2, volumeDirectory(identity)))
	}
	return entries
}
