// Testserver is the MCP server that skmcp's tests start and dial.
package main

import "github.com/skmcp/skmcp/internal/testserver"

func main() { testserver.Main() }
