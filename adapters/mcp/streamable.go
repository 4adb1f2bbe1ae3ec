package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// streamable is a server on streamable HTTP.
//
// Each message gets an SDK connection of its own, over shared sockets, because
// one failed request ends a connection for good. The session is kept here. So is
// what the SDK does only for its own ClientSession: the protocol version header,
// the standalone stream and the headers that mirror a tool's arguments.
type streamable struct {
	ctx       context.Context
	transport sdk.StreamableClientTransport
	receive   func(jsonrpc.Message)
	mirrors   mirrors

	// renewing is held while an expired session is replaced.
	renewing sync.Mutex

	mu            sync.Mutex
	session       session
	initialize    *jsonrpc.Request
	stopListening context.CancelFunc
}

// session is what the answer to initialize settled.
type session struct{ id, version string }

func (s session) exchange() *exchange {
	header := http.Header{}
	if s.id != "" {
		header.Set(sessionHeader, s.id)
	}
	if s.version != "" {
		header.Set(versionHeader, s.version)
	}
	return &exchange{header: header}
}

func newStreamable(ctx context.Context, client *http.Client, url string, receive func(jsonrpc.Message)) remote {
	return &streamable{
		ctx: ctx, receive: receive, stopListening: func() {},
		transport: sdk.StreamableClientTransport{Endpoint: url, HTTPClient: client, MaxEventSize: -1},
	}
}

func (s *streamable) current() session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.session
}

func (s *streamable) adopt(next session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = next
}

func (s *streamable) send(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	var response *jsonrpc.Response
	var err error
	switch {
	case !ok || !request.IsCall():
		used := s.current()
		_, err = s.post(ctx, used.exchange(), message)
		if ok && request.Method == methodInitialized {
			s.listen(used)
		}
	case request.Method == methodInitialize:
		s.mu.Lock()
		s.initialize = request
		s.mu.Unlock()
		response, err = s.open(ctx, request, s.adopt)
	default:
		response, err = s.call(ctx, request)
	}
	if response != nil {
		s.receive(response)
	}
	return err
}

// post sends one message. For a call it passes on whatever comes before the
// answer, and returns the answer.
func (s *streamable) post(ctx context.Context, e *exchange, message jsonrpc.Message) (*jsonrpc.Response, error) {
	conn, err := s.transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	err = conn.Write(e.in(ctx), message)
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return nil, e.explain(err)
	}
	for err == nil {
		if message, err = conn.Read(ctx); err != nil {
			break
		}
		if response, ok := message.(*jsonrpc.Response); ok && response.ID == request.ID {
			// The SDK reports a stream that broke off as an answer of its own making.
			if _, fromServer := errors.AsType[*jsonrpc.Error](response.Error); response.Error != nil && !fromServer {
				return nil, errLost
			}
			return response, nil
		}
		s.receive(message)
		if !e.streamed.Load() {
			return nil, errors.New("the server's answer is not for this request")
		}
	}
	return nil, e.explain(err)
}

// open sends initialize, and tells learn of the session as it becomes known.
func (s *streamable) open(ctx context.Context, initialize *jsonrpc.Request, learn func(session)) (*jsonrpc.Response, error) {
	var opened session
	var first sync.Once
	// The id is needed before the answer if the server pings first.
	e := &exchange{onSession: func(id string) {
		first.Do(func() {
			opened.id = id
			learn(opened)
		})
	}}
	response, err := s.post(ctx, e, initialize)
	first.Do(func() {})
	var result struct {
		ProtocolVersion string `json:"protocolVersion"`
	}
	if err != nil || response.Error != nil || json.Unmarshal(response.Result, &result) != nil {
		opened.id = ""
	}
	learn(session{opened.id, result.ProtocolVersion})
	return response, err
}

func (s *streamable) call(ctx context.Context, request *jsonrpc.Request) (*jsonrpc.Response, error) {
	for renewed := false; ; renewed = true {
		used := s.current()
		e := used.exchange()
		if used.version == "" {
			s.mirrors.apply(request, e.header)
		}
		response, err := s.post(ctx, e, request)
		if err == nil && used.version == "" {
			s.mirrors.learn(request, response)
		}
		// A 404 for the request itself, not for resuming its stream, means that it did not run.
		expired := used.id != "" && e.status.Load() == http.StatusNotFound && !e.accepted.Load()
		if !expired || renewed {
			return response, err
		}
		if err := s.renew(ctx, used); err != nil {
			return nil, err
		}
	}
}

// renew replaces a session that the server has forgotten, as after its restart.
// A stdio client knows nothing of sessions, so its handshake is repeated for it.
func (s *streamable) renew(ctx context.Context, expired session) error {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	initialize, replaced := s.initialize, s.session != expired
	s.mu.Unlock()
	if replaced {
		return nil
	}
	var next session
	response, err := s.open(ctx, initialize, func(opened session) { next = opened })
	if err != nil {
		return err
	}
	if response.Error != nil {
		return response.Error
	}
	if _, err := s.post(ctx, next.exchange(), &jsonrpc.Request{Method: methodInitialized}); err != nil {
		return err
	}
	s.adopt(next)
	s.listen(next)
	return nil
}

// listen keeps the standalone stream open, on which the server says what is no
// part of any call. To the SDK it is the response to a call that is never
// answered, so the SDK reads its events and resumes it.
func (s *streamable) listen(on session) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.mu.Lock()
	s.stopListening()
	s.stopListening = cancel
	s.mu.Unlock()
	id, _ := jsonrpc.MakeID("skmcp-standalone-stream")
	// What the first call sets off would be lost if the stream were not there yet.
	tried := make(chan struct{})
	onResponse := sync.OnceFunc(func() { close(tried) })
	go func() {
		const shortest, longest = 250 * time.Millisecond, 30 * time.Second
		for pause := shortest; ; pause = min(2*pause, longest) {
			e, began := on.exchange(), time.Now()
			e.asGet, e.onResponse = true, onResponse
			_, _ = s.post(ctx, e, &jsonrpc.Request{ID: id, Method: "ping"})
			onResponse()
			// A 409 is the server still holding on to the stream before this one.
			status := e.status.Load()
			passing := status == 0 || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
			if !passing && (status != http.StatusOK || !e.streamed.Load()) {
				return // it offers none
			}
			if time.Since(began) > longest {
				pause = shortest
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	}()
	waitFor(timeToAccept, tried)
}

// close tells the server that the session is over.
func (s *streamable) close() {
	last := s.current()
	if last.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), timeToExit)
	defer cancel()
	request, err := http.NewRequestWithContext(last.exchange().in(ctx), http.MethodDelete, s.transport.Endpoint, nil)
	if err != nil {
		return
	}
	if response, err := s.transport.HTTPClient.Do(request); err == nil {
		_ = response.Body.Close()
	}
}
