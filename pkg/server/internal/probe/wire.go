package probe

import (
	"encoding/binary"
	"io"

	"github.com/pkg/errors"
)

// From RFC 5531 (RPC) and RFC 7531 (NFS 4.0).
const (
	lastFragment = 1 << 31
	messageCall  = 0
	messageReply = 1
	rpcVersion   = 2
	authNone     = 0
	authSys      = 1

	nfsProgram        = 100003
	nfsVersion        = 4
	procedureCompound = 1

	operationGetAttributes = 9
	operationLookup        = 15
	operationPutRoot       = 24

	attributeFileID = 1 << 20
	// Asking for the free space makes the server consult the filesystem itself.
	attributeSpaceFree = 1 << (43 - 32)
)

const (
	// Each request has a connection to itself, so one ID does for all.
	requestID = 1
	nobody    = 65534
	maxReply  = 4096
)

func appendWords(message []byte, words ...uint32) []byte {
	for _, word := range words {
		message = binary.BigEndian.AppendUint32(message, word)
	}
	return message
}

// encodeRequest returns PUTROOTFH, a LOOKUP for each component, and GETATTR.
func encodeRequest(components []string) []byte {
	body := appendWords(nil, requestID, messageCall, rpcVersion, nfsProgram, nfsVersion, procedureCompound)
	body = appendWords(body, authSys, 20, 0, 0, nobody, nobody, 0) // length, stamp, no host name, user, group, no more groups
	body = appendWords(body, authNone, 0)
	body = appendWords(body, 0, 0, uint32(len(components)+2), operationPutRoot) // no tag, minor version 0
	for _, component := range components {
		body = append(appendWords(body, operationLookup, uint32(len(component))), component...)
		body = append(body, make([]byte, -len(component)&3)...)
	}
	body = appendWords(body, operationGetAttributes, 2, attributeFileID, attributeSpaceFree)
	return append(appendWords(nil, lastFragment|uint32(len(body))), body...)
}

// decodeReply returns the file ID from the answer to encodeRequest.
func decodeReply(connection io.Reader, lookups int) (uint64, error) {
	header := &decoder{source: connection}
	length := header.word() &^ lastFragment
	reply := &decoder{source: io.LimitReader(connection, int64(min(length, maxReply))), err: header.err}

	if id, kind := reply.word(), reply.word(); id != requestID || kind != messageReply {
		return 0, reply.failure("the answer is not an RPC reply")
	}
	if reply.word() != 0 {
		return 0, reply.failure("the server denied the call")
	}
	reply.skip(4) // the verifier's flavour
	reply.skip(reply.word())
	if status := reply.word(); status != 0 {
		return 0, errors.Errorf("the server answered with RPC status %d", status)
	}
	if status := reply.word(); status != 0 {
		return 0, errors.Errorf("the server answered with NFS error %d", status)
	}
	reply.skip(reply.word())            // the tag
	reply.skip(4 + 8*uint32(lookups+2)) // the count, then each operation and its status
	maskWords, mask := reply.word(), reply.word()
	if maskWords == 0 || mask != attributeFileID {
		return 0, reply.failure("the answer holds no file ID")
	}
	reply.skip(4 * maskWords) // the rest of the mask, then the values' length
	high, low := reply.word(), reply.word()
	// Closing with unread data resets the connection, which Ganesha logs.
	_, _ = io.Copy(io.Discard, reply.source)
	return uint64(high)<<32 | uint64(low), reply.err
}

// decoder reads XDR. After an error it gives zeros, so one check at the end does.
type decoder struct {
	source io.Reader
	err    error
}

func (d *decoder) word() uint32 {
	var word uint32
	if d.err == nil {
		d.err = binary.Read(d.source, binary.BigEndian, &word)
	}
	return word
}

func (d *decoder) skip(length uint32) {
	if d.err == nil {
		_, d.err = io.CopyN(io.Discard, d.source, (int64(length)+3)&^3)
	}
}

// failure prefers the read error, which explains a value that looks wrong.
func (d *decoder) failure(message string) error {
	if d.err != nil {
		return d.err
	}
	return errors.New(message)
}
