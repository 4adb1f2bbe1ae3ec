//go:build unix

package source

import (
	"syscall"
	"testing"

	"github.com/skmcp/skmcp/model"
)

func TestAFIFOIsNotWaitedFor(t *testing.T) {
	dir := files{"skillkeeper/other": ""}.write(t, t.TempDir())
	must(t, syscall.Mkfifo(dir+"/mcp.yml", 0o600))
	must(t, syscall.Mkfifo(dir+"/skillkeeper/config.yaml", 0o600))
	catalog, err := ReadDir(dir, "")
	must(t, err)
	says(t, catalog.Warnings, "mcp.yml: warning: the file is skipped: it is not a regular file")
	_, err = ReadDir(dir+"/mcp.yml", "")
	says(t, err, "not a directory")
	_, err = ReadManual(model.Scope{Env: map[string]string{"XDG_CONFIG_HOME": dir}})
	says(t, err, "not a regular file")
}
