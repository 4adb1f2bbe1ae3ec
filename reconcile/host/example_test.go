//go:build unix

package host_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/skmcp/skmcp/reconcile"
	"github.com/skmcp/skmcp/reconcile/host"
)

// An editor starts an ACP agent with the project's servers. Here cat stands in
// for the agent, and so shows the request as an agent gets it.
func Example() {
	host.RunHelper() // first thing in main

	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	manifest := `
version: 1
agents: [claude]
instances:
  docs:
    server: {type: stdio, command: docs-server, args: [--fast]}
`
	if err := os.WriteFile(filepath.Join(dir, "mcp.project.yml"), []byte(manifest), 0o644); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	project, err := reconcile.Open(reconcile.Options{Dir: dir})
	if err != nil {
		log.Fatal(err)
	}
	handover, err := host.Prepare(ctx, project, host.Options{
		Protocol: host.ACP,
		Program:  "cat",
		Notify:   func(message string) { log.Print(message) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// A real host shows these to its user, and puts handover.Questions() to them too.
	for _, instance := range handover.Instances() {
		fmt.Println("approving", instance.Key)
	}
	handover.ApproveOnce()

	request := `{"jsonrpc":"2.0","id":1,"method":"session/new","params":{"mcpServers":[]}}` + "\n"
	state, err := handover.Run(ctx, host.Streams{In: strings.NewReader(request), Out: os.Stdout, Err: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(state)
	// Output:
	// approving docs
	// {"jsonrpc":"2.0","id":1,"method":"session/new","params":{"mcpServers":[{"args":["--fast"],"command":"docs-server","env":[],"name":"docs"}]}}
	// exit status 0
}
