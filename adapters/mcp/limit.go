package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/skmcp/skmcp/model"
)

// callLimit ends tool calls that take too long, for an agent that cannot be told a timeout.
type callLimit struct {
	timeout time.Duration
	// toServer keeps each write whole, and so each message.
	toServer *io.PipeWriter
	// line is what has come of the server's current message.
	line []byte

	mu       sync.Mutex
	toClient io.Writer
	// calls has the timer of each call in flight by its id, and nil once it is overdue.
	calls map[string]*time.Timer
}

// callHead is as much of a message as the limit reads.
type callHead struct {
	ID     model.Value `json:"id"`
	Method string      `json:"method"`
	Params struct {
		RequestID model.Value `json:"requestId"`
	} `json:"params"`
}

func readCallHead(line []byte) (head callHead, id string) {
	_ = json.Unmarshal(line, &head) // what is no message has no id, and passes
	return head, string(head.ID.AppendJSON(nil))
}

// limitCalls puts itself between a client's streams and the server.
func limitCalls(client *streams, timeout time.Duration) *callLimit {
	fromLimit, toServer := io.Pipe()
	l := &callLimit{timeout: timeout, toServer: toServer, toClient: client.out, calls: map[string]*time.Timer{}}
	go l.watch(bufio.NewReader(client.in))
	client.in, client.out = fromLimit, l
	return l
}

func (l *callLimit) watch(fromClient *bufio.Reader) {
	defer func() { _ = l.toServer.Close() }()
	for {
		line, readErr := fromClient.ReadBytes('\n')
		head, id := readCallHead(line)
		l.mu.Lock()
		if head.Method == "tools/call" && head.ID.Kind != model.Absent {
			l.forget(id)
			l.calls[id] = time.AfterFunc(l.timeout, func() { l.expire(id) })
		} else if head.Method == "notifications/cancelled" {
			l.forget(string(head.Params.RequestID.AppendJSON(nil)))
		}
		l.mu.Unlock()
		if _, err := l.toServer.Write(line); err != nil || readErr != nil {
			return
		}
	}
}

// forget reports whether the call was overdue. The caller holds the lock.
func (l *callLimit) forget(id string) (overdue bool) {
	timer, known := l.calls[id]
	if delete(l.calls, id); timer != nil {
		timer.Stop()
	}
	return known && timer == nil
}

func (l *callLimit) expire(id string) {
	l.mu.Lock()
	inFlight := l.calls[id] != nil
	if inFlight {
		l.calls[id] = nil
		fmt.Fprintf(l.toClient, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32001,"message":"the call timed out after %s"}}`+"\n", id, model.ShowDuration(l.timeout))
	}
	l.mu.Unlock()
	if inFlight {
		fmt.Fprintf(l.toServer, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":"timed out"}}`+"\n", id)
	}
}

// Write passes on the server's messages whole, but for the answers that come too late.
func (l *callLimit) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for part := range bytes.Lines(data) {
		if l.line = append(l.line, part...); part[len(part)-1] != '\n' {
			break
		}
		line := l.line
		l.line = nil
		if head, id := readCallHead(line); head.Method == "" && l.forget(id) {
			continue
		}
		if _, err := l.toClient.Write(line); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (l *callLimit) stop() {
	_ = l.toServer.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for id := range l.calls {
		l.forget(id)
	}
}
