// Command skmcp makes the MCP servers of a team's coding agents match one committed file.
package main

import (
	"os"

	"github.com/skmcp/skmcp/cmd/internal/cli"
)

func main() { os.Exit(cli.Main()) }
