package mcp

import "io/fs"

// ownFile need not look: on Windows each user has a temporary folder of their own.
func ownFile(fs.FileInfo) bool { return true }
