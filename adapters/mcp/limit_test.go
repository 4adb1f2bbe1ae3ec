package mcp

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"time"
)

func TestAnOverdueCallIsCancelledAndAnsweredOnce(t *testing.T) {
	fromClient, clientOut := io.Pipe()
	var received strings.Builder
	client := streams{in: fromClient, out: &received}
	defer limitCalls(&client, 100*time.Millisecond).stop()
	defer func() { _ = clientOut.Close() }()
	const call = `{"id":"a","method":"tools/call"}` + "\n"
	if _, err := io.WriteString(clientOut, `{"id":1,"method":"tools/list"}`+"\n"+call); err != nil {
		t.Fatal(err)
	}
	var sent string
	for server, n := bufio.NewReader(client.in), 0; n < 3; n++ {
		line, _ := server.ReadString('\n')
		sent += line
	}
	if want := `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a","reason":"timed out"}}` + "\n"; !strings.Contains(sent, call) || !strings.Contains(sent, want) {
		t.Errorf("the server got\n%s", sent)
	}
	const request, answer = `{"id":"a","method":"ping"}` + "\n", `{"id":1,"result":{}}` + "\n"
	for _, piece := range []string{request + `{"id":"a","res`, `ult":{}}` + "\n" + answer} {
		if _, err := io.WriteString(client.out, piece); err != nil {
			t.Fatal(err)
		}
	}
	if want := `{"jsonrpc":"2.0","id":"a","error":{"code":-32001,"message":"the call timed out after 100ms"}}` + "\n" + request + answer; received.String() != want {
		t.Errorf("the client got\n%s", &received)
	}
}
