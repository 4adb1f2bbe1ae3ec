package mcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skmcp/skmcp/model"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
)

// exchange goes with a message through the SDK, in its context, to add what the
// SDK leaves out of the requests and to bring back what it hides of the responses.
type exchange struct {
	// header is added where the request has no such header.
	header http.Header
	// asGet turns the request into a GET without a body.
	asGet bool
	// onSession is told the session id that a response names.
	onSession func(id string)
	// onResponse is called when a response begins.
	onResponse func()
	// status is that of the last response, and streamed whether that is an event stream.
	status   atomic.Int32
	streamed atomic.Bool
	// accepted is whether any response was a success.
	accepted atomic.Bool
}

type exchangeKey struct{}

func (e *exchange) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

// originTransport adds an endpoint's headers to each request. It lets none go to
// another origin, whether a redirect or an SSE endpoint event points there.
type originTransport struct {
	*http.Transport
	origin  string
	headers map[string]string
}

func newHTTPClient(endpoint model.Endpoint) (*http.Client, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the url is not a valid http or https address")
	}
	// Only connecting has a time limit. How long a call may take is for the agent to say.
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     90 * time.Second,
	}
	return &http.Client{
		Transport: originTransport{transport, origin(address), endpoint.Headers},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			switch {
			case origin(next.URL) != origin(address):
				return errOtherOrigin
			case next.Method != via[0].Method || len(via) >= 10:
				return errors.New("the server redirects in a way that loses the request; set the url to its final address")
			}
			return nil
		},
	}, nil
}

var errOtherOrigin = errors.New("the server points to another origin, where nothing is sent; if you trust that address, make it the url")

func origin(address *url.URL) string {
	port := "80"
	if address.Scheme == "https" {
		port = "443"
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), port))
}

func (t originTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != t.origin {
		return nil, errOtherOrigin
	}
	e, ok := request.Context().Value(exchangeKey{}).(*exchange)
	if !ok {
		e = &exchange{}
	}
	request = request.Clone(request.Context())
	if e.asGet {
		request.Method, request.Body, request.GetBody, request.ContentLength = http.MethodGet, nil, nil, 0
		request.Header.Del("Content-Type")
		request.Header.Set("Accept", "text/event-stream")
	}
	for name, values := range e.header {
		if request.Header[name] == nil {
			request.Header[name] = values
		}
	}
	for name, value := range t.headers {
		// The protocol's own headers win over configured ones.
		if name = http.CanonicalHeaderKey(name); name == "Host" {
			request.Host = value
		} else if request.Header[name] == nil || name == "Authorization" {
			request.Header.Set(name, value)
		}
	}
	e.status.Store(0)
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	e.status.Store(int32(response.StatusCode))
	e.streamed.Store(strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream"))
	if response.StatusCode < 300 {
		e.accepted.Store(true)
		if id := response.Header.Get(sessionHeader); id != "" && e.onSession != nil {
			e.onSession(id)
		}
	}
	if e.onResponse != nil {
		e.onResponse()
	}
	response.Header.Del(sessionHeader) // or the SDK would end the session along with the exchange
	return response, nil
}

// statusError is an HTTP status that ended an exchange.
type statusError int

func (s statusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", int(s), http.StatusText(int(s))))
	switch s {
	case http.StatusUnauthorized, http.StatusForbidden:
		return status + ": the server needs sign-in or a valid token"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return status + ": check the url, and whether the type is http or sse"
	}
	return status
}

// explain words the failure of an exchange. It leaves addresses out, since the
// libraries respell and split them, after which a secret in one cannot be masked.
// The result is a [*jsonrpc.Error] only where the server itself sent that.
func (e *exchange) explain(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return explainNetwork(failed.Err)
	}
	status := statusError(e.status.Load())
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return status
	case status >= 300:
		// The SDK's own mark for a failed request has the same type.
		if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Message != "rejected by transport" {
			return answer
		}
		return status
	case status == 0:
		return errLost
	}
	return errors.New("the answer broke off or is not MCP; check the url, and whether the type is http or sse")
}

var errLost = errors.New("the connection to the server was lost")

func explainNetwork(err error) error {
	const refusedOnWindows = syscall.Errno(10061)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows) {
		return errors.New("connection refused: nothing listens at the url")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the url's host name was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the server's certificate is not trusted, has expired or is for another host")
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach the server: %w", failed.Err)
	}
	switch {
	case errors.Is(err, errOtherOrigin):
		return err
	case strings.Contains(err.Error(), "Location header"):
		return errors.New("the server redirects to an address that is not valid")
	}
	return fmt.Errorf("cannot reach the server: %w", err)
}
