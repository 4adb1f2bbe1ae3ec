package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skmcp/skmcp/adapters/mcp"
	"github.com/skmcp/skmcp/internal/testserver"
	"github.com/skmcp/skmcp/model"
)

func TestCheckReports(t *testing.T) {
	t.Parallel()
	named := &sdk.Implementation{Name: "testserver", Version: "1.0.0"}
	withTools := func(options *sdk.ServerOptions) *sdk.Server {
		server := sdk.NewServer(named, options)
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			testserver.AddTool(server, name, func(context.Context, *sdk.CallToolRequest, struct{}) (string, error) { return "", nil })
		}
		return server
	}
	modern := withTools(&sdk.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}})
	for name, c := range map[string]struct {
		endpoint model.Endpoint
		name     string
		tools    int
	}{
		"stdio":     {stdio(self("server")...), "testserver", 5},
		"http":      {listen(t, model.HTTP, testserver.Handler(testserver.Options{Token: marker})), "testserver", 5},
		"sse":       {listen(t, model.SSE, testserver.Handler(testserver.Options{Token: marker, SSE: true})), "testserver", 5},
		"paginated": {listen(t, model.HTTP, handlerFor(model.HTTP, withTools(&sdk.ServerOptions{PageSize: 2}))), "testserver", 5},
		"no tools":  {listen(t, model.HTTP, handlerFor(model.HTTP, sdk.NewServer(named, nil))), "testserver", 0},
		"odd name":  {stdio(self("server", "-name", "\x1b[2J"+marker)...), `\x1b[2J<masked>`, 5},
		"no initialize": {listen(t, model.HTTP, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return modern },
			&sdk.StreamableHTTPOptions{Stateless: true})), "testserver", 5},
	} {
		report, err := mcp.Check(patient(t), c.endpoint)
		if err != nil || report.Name != c.name || report.Version != "1.0.0" || report.Tools != c.tools || report.Took <= 0 {
			t.Errorf("%s: %+v, %v", name, report, err)
		}
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	elsewhere := stdio(self("server")...)
	elsewhere.Dir = t.TempDir() + "/" + marker
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	for _, c := range []struct {
		endpoint model.Endpoint
		cause    string
	}{
		{stdio("no-such-" + marker), "command not found: no-such-<masked>"},
		{elsewhere, "does not exist"},
		{stdio(self("server", "-leak", marker)...), "TOKEN=<masked> | -leak <masked>"},
		{stdio(self("print", "", "first\r\nlast", "7")...), "exited with status 7: first | last"},
		{stdio(self("print", "", "usage", "0")...), "exited with status 0 before it answered: usage"},
		{stdio(self("print", "Listening!\n", "", "0")...), "other than JSON-RPC"},
		// The cut falls inside the secret.
		{stdio(self("print", "", marker+strings.Repeat(".", 590), "1")...), "exited with status 1"},
		{stdio(self("print", "", strings.Repeat("noise\n", 9000)+"the end", "1")...), "noise | the end"},
		{unreachable(model.HTTP), "connection refused"},
		{unreachable(model.SSE), "connection refused"},
		{listen(t, model.HTTP, respond(401, "text/plain", marker)), "HTTP 401 Unauthorized: the server needs sign-in or a valid token"},
		{listen(t, model.SSE, respond(403, "text/plain", marker)), "HTTP 403 Forbidden: the server needs sign-in or a valid token"},
		{listen(t, model.HTTP, http.NotFoundHandler()), "HTTP 404"},
		{listen(t, model.SSE, testserver.Handler(testserver.Options{})), "the type may be http"},
		{listen(t, model.SSE, respond(200, "text/html", "<html>")), "not MCP"},
		{listen(t, model.HTTP, respond(200, "application/json", `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no `+marker+`"}}`)), "refused: no <masked>"},
		{model.Endpoint{Type: model.HTTP, URL: untrusted.URL}, "certificate"},
	} {
		_, err := mcp.Check(patient(t), c.endpoint)
		wantCause(t, err, c.cause)
	}
}

func TestCheckGivesUpOnASilentServer(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport model.Transport) {
		endpoint := listen(t, transport, intercept(nil, "", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := mcp.Check(ctx, endpoint)
		wantCause(t, err, "no answer in time")
	})
}
