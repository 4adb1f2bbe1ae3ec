package host

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/skmcp/skmcp/model"
)

// timeToFallSilent is how long the output of an agent that has ended may pause:
// something that it started may hold the pipe open for ever.
const timeToFallSilent = 200 * time.Millisecond

// handshake passes on all that an ACP agent writes, and reads along until its
// answer to initialize. A nil one has heard of no transport.
type handshake struct {
	fromAgent, agentsEnd *os.File
	// id is that of the client's request.
	id atomic.Pointer[model.Value]
	// answered is closed once supported is set, and passed once all the output is passed on.
	answered, passed chan struct{}
	supported        []model.Transport
	agentEnded       atomic.Bool
}

// overhear takes over a command's output, until drain is called.
func overhear(cmd *exec.Cmd) (h *handshake, err error) {
	h = &handshake{answered: make(chan struct{}), passed: make(chan struct{})}
	if h.fromAgent, h.agentsEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	go h.pass(cmd.Stdout)
	cmd.Stdout = h.agentsEnd
	return h, nil
}

func (h *handshake) pass(client io.Writer) {
	defer close(h.passed)
	defer func() { _ = h.fromAgent.Close() }() // so that the agent learns when the client has gone
	lines := bufio.NewReader(io.TeeReader(h, client))
	for {
		if line, err := lines.ReadBytes('\n'); err != nil || h.isAnswer(line) {
			break
		}
	}
	close(h.answered)
	_, _ = io.Copy(client, h)
}

func (h *handshake) Read(buffer []byte) (int, error) {
	if h.agentEnded.Load() {
		_ = h.fromAgent.SetReadDeadline(time.Now().Add(timeToFallSilent))
	}
	return h.fromAgent.Read(buffer)
}

// drain returns when the client has all that the agent wrote, however slowly it reads.
func (h *handshake) drain() {
	if h != nil {
		h.agentEnded.Store(true)
		_ = h.agentsEnd.Close()
		_ = h.fromAgent.SetReadDeadline(time.Now().Add(timeToFallSilent))
		<-h.passed
	}
}

func (h *handshake) expect(id model.Value) {
	if h != nil && id.Kind != model.Absent {
		h.id.CompareAndSwap(nil, &id)
	}
}

func (h *handshake) isAnswer(line []byte) bool {
	var reply struct {
		ID     model.Value
		Method string
		Result struct {
			AgentCapabilities struct{ McpCapabilities model.Value }
		}
	}
	_ = json.Unmarshal(line, &reply) // an answer of another shape supports nothing
	if id := h.id.Load(); id == nil || reply.Method != "" || !reply.ID.Equal(*id) {
		return false
	}
	for _, transport := range []model.Transport{model.HTTP, model.SSE} {
		if reply.Result.AgentCapabilities.McpCapabilities.Get(string(transport)).Equal(model.BoolValue(true)) {
			h.supported = append(h.supported, transport)
		}
	}
	return true
}

// transports returns the remote transports that the agent supports. It waits for the answer if the client has not.
func (h *handshake) transports() []model.Transport {
	if h == nil || h.id.Load() == nil {
		return nil
	}
	<-h.answered
	return h.supported
}
