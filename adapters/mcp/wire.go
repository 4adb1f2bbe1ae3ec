package mcp

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
)

// A shim sends the broker one frame, a hello, and then its standard input as it
// is. The broker sends frames only. A frame is its kind, a length of four bytes,
// and that many bytes.
type frameKind byte

const (
	frameHello frameKind = iota + 1
	frameStdout
	frameStderr
	frameExit // one byte, the status

	frameHeaderBytes = 5
	maxFrameBytes    = 64 << 10
)

// hello is sent as JSON. Dir is bytes, since a path need not be UTF-8.
type hello struct {
	Session, Token, Server string
	Dir                    []byte
}

// frameWriter may be used by several goroutines.
type frameWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *frameWriter) write(kind frameKind, payload []byte) error {
	frame := append(make([]byte, 0, frameHeaderBytes+len(payload)), byte(kind))
	frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(payload))), payload...)
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(frame)
	return err
}

// frameStream writes frames of one kind.
type frameStream struct {
	frames *frameWriter
	kind   frameKind
}

func (s frameStream) Write(p []byte) (written int, err error) {
	for payload := range slices.Chunk(p, maxFrameBytes) {
		if err := s.frames.write(s.kind, payload); err != nil {
			return written, err
		}
		written += len(payload)
	}
	return written, nil
}

func readFrame(in io.Reader) (frameKind, []byte, error) {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return 0, nil, err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if length > maxFrameBytes {
		return 0, nil, errors.New("the frame is too long")
	}
	payload := make([]byte, length)
	_, err := io.ReadFull(in, payload)
	return frameKind(header[0]), payload, err
}
