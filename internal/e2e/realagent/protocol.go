//go:build agents

package realagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Send writes one message as a line.
func (p *Process) Send(message string) {
	p.sandbox.t.Helper()
	if _, err := fmt.Fprintln(p.stdin, message); err != nil {
		p.fail("takes no input: " + err.Error())
	}
}

// Try sends a JSON-RPC request, whose params are JSON text, and waits for its reply.
// It decodes the result unless that is nil, and returns the peer's error.
func (p *Process) Try(method, params string, result any) error {
	p.sandbox.t.Helper()
	p.lastID++
	p.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, p.lastID, method, params))
	for {
		var reply struct {
			ID, Result, Error json.RawMessage
			Method            string
		}
		switch err := json.Unmarshal(p.line(), &reply); {
		case err != nil:
			p.fail("printed a line that is no message")
		case reply.Method != "" || string(reply.ID) != fmt.Sprint(p.lastID):
		case reply.Error != nil:
			return errors.New(string(reply.Error))
		case result == nil:
			return nil
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

// Call is [Process.Try] for a request that must succeed.
func (p *Process) Call(method, params string, result any) {
	p.sandbox.t.Helper()
	if err := p.Try(method, params, result); err != nil {
		p.fail(fmt.Sprintf("refused %s: %v", method, err))
	}
}

// CodexInitialize greets Codex's app server.
func (p *Process) CodexInitialize() {
	p.sandbox.t.Helper()
	p.Call("initialize", `{"clientInfo":{"name":"skmcp-test","version":"0"}}`, nil)
	p.Send(`{"jsonrpc":"2.0","method":"initialized"}`)
}

// CodexThread starts a thread, after a greeting if nothing was sent yet, and returns its id.
func (p *Process) CodexThread() string {
	p.sandbox.t.Helper()
	if p.lastID == 0 {
		p.CodexInitialize()
	}
	var started struct{ Thread struct{ ID string } }
	p.Call("thread/start", fmt.Sprintf(`{"cwd":%q}`, p.Cmd.Dir), &started)
	return started.Thread.ID
}

// CodexServers returns the status of a thread's servers, once none is still starting.
func (p *Process) CodexServers(thread string) map[string]string {
	p.sandbox.t.Helper()
	status, starting := map[string]string{}, false
	for cursor := json.RawMessage("null"); ; {
		var page struct {
			Data       []struct{ Name, RuntimeStatus, ToolsError string }
			NextCursor json.RawMessage
		}
		p.Call("mcpServerStatus/list", fmt.Sprintf(`{"threadId":%q,"cursor":%s}`, thread, cursor), &page)
		for _, found := range page.Data {
			starting = starting || found.RuntimeStatus == "starting" || found.RuntimeStatus == "notStarted"
			if status[found.Name] = found.RuntimeStatus; found.ToolsError != "" {
				status[found.Name] = "failed: " + found.ToolsError
			}
		}
		if cursor = page.NextCursor; len(cursor) == 0 || string(cursor) == "null" {
			break
		}
	}
	if starting {
		time.Sleep(200 * time.Millisecond)
		return p.CodexServers(thread)
	}
	return status
}

// ACPSession starts a session, after a greeting if nothing was sent yet, and returns its id.
// servers is the JSON list of the client's own servers. ACP reports no status: look at a server's -log.
func (p *Process) ACPSession(servers string) string {
	p.sandbox.t.Helper()
	if p.lastID == 0 {
		p.Call("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`, nil)
	}
	var session struct{ SessionID string }
	p.Call("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":%s}`, p.Cmd.Dir, servers), &session)
	return session.SessionID
}
