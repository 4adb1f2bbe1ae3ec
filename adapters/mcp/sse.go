package mcp

import (
	"context"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// sse is a server on the older transport, where one stream brings every message
// and the session ends with it.
type sse struct{ conn sdk.Connection }

func dialSSE(ctx context.Context, client *http.Client, url string, receive func(jsonrpc.Message), lost func(error)) (remote, error) {
	var e exchange
	transport := sdk.SSEClientTransport{Endpoint: url, HTTPClient: client, MaxEventSize: -1}
	conn, err := transport.Connect(e.in(ctx))
	if err != nil && e.status.Load() == http.StatusBadRequest { // how streamable HTTP answers a GET without a session
		return nil, fmt.Errorf("%w: the type may be http, not sse", statusError(http.StatusBadRequest))
	} else if err != nil {
		return nil, e.explain(err)
	}
	go func() {
		for {
			message, err := conn.Read(ctx)
			if err != nil {
				lost(errLost)
				return
			}
			receive(message)
		}
	}()
	return sse{conn}, nil
}

func (s sse) send(ctx context.Context, message jsonrpc.Message) error {
	var e exchange
	return e.explain(s.conn.Write(e.in(ctx), message))
}

func (s sse) close() { _ = s.conn.Close() }
