package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skmcp/skmcp/model"
)

// Report is what a server said of itself.
type Report struct {
	// Name and Version are masked and safe to print.
	Name, Version string
	Tools         int
	// Took is the time from starting the server to having its tools.
	Took time.Duration
}

// Check starts or dials a server, shakes hands and counts its tools, within the
// deadline of ctx. It leaves no process behind: while it runs, a signal that
// would end this process makes it clean up and fail instead.
func Check(ctx context.Context, endpoint model.Endpoint) (Report, error) {
	ctx, stop := untilSignal(ctx)
	defer stop()
	// The SDK's default opens with server/discover, which an older server may never answer.
	report, err := check(ctx, endpoint, "2025-11-25")
	if _, refused := errors.AsType[refusedHandshake](err); refused {
		if second, err := check(ctx, endpoint, ""); err == nil {
			return second, nil
		}
	}
	return report, shown(err, endpoint.Secrets)
}

// refusedHandshake is a server's own no, which another protocol version may get past.
type refusedHandshake struct{ error }

func check(ctx context.Context, endpoint model.Endpoint, protocolVersion string) (Report, error) {
	started := time.Now()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	var stderr tail
	var serveErr error
	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	served := make(chan struct{})
	go func() {
		serveErr = serve(serving, endpoint, streams{serverIn, serverOut, &stderr}, nil)
		close(served)
		_, _ = serverIn.Close(), serverOut.Close()
	}()

	transport := &sdk.IOTransport{Reader: clientIn, Writer: clientOut, MaxLineLength: -1}
	report, err := interview(ctx, transport, protocolVersion)
	report.Took = time.Since(started)
	interrupted, hungUp := ctx.Err(), isClosed(served)

	_, _ = clientOut.Close(), clientIn.Close()
	waitFor(timeToExit/4, served) // most servers leave by themselves when their input ends
	stopServing()
	<-served

	if err == nil {
		report.Name = model.Printable(endpoint.Secrets.Mask(report.Name))
		report.Version = model.Printable(endpoint.Secrets.Mask(report.Version))
		return report, nil
	}
	_, refused := errors.AsType[refusedHandshake](err)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	_, failed := errors.AsType[exited](serveErr)
	switch {
	case errors.Is(interrupted, context.DeadlineExceeded):
		err = errors.New("no answer in time")
	case interrupted != nil:
		return Report{}, errors.New("interrupted")
	case serveErr != nil && !errors.Is(serveErr, context.Canceled) && (hungUp || !failed):
		err = serveErr
	case garbled:
		err = errors.New("it writes something other than JSON-RPC to standard output")
	case refused:
		return Report{}, err
	case hungUp:
		err = errors.New("exited with status 0 before it answered")
	}
	if end := stderr.String(); end != "" {
		err = fmt.Errorf("%w: %s", err, end)
	}
	return Report{}, err
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func interview(ctx context.Context, transport sdk.Transport, protocolVersion string) (Report, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "skmcp", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: protocolVersion})
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return Report{}, refusedHandshake{fmt.Errorf("the handshake was refused: %w", answer)}
	} else if err != nil {
		return Report{}, fmt.Errorf("the handshake failed: %w", err)
	}
	defer func() { _ = session.Close() }()
	var report Report
	hello := session.InitializeResult()
	if hello.ServerInfo != nil {
		report.Name, report.Version = hello.ServerInfo.Name, hello.ServerInfo.Version
	}
	if hello.Capabilities == nil || hello.Capabilities.Tools == nil {
		return report, nil
	}
	for _, err := range session.Tools(ctx, nil) {
		if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
			break
		} else if err != nil {
			return Report{}, fmt.Errorf("cannot list its tools: %w", err)
		}
		report.Tools++
	}
	return report, nil
}
