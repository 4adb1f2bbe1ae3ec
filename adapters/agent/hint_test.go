package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/model"
)

func TestWindowsGetsAHintForAScriptShim(t *testing.T) {
	for _, c := range []struct {
		os, command    string
		launched, want bool
	}{
		{"windows", "npx", false, true},
		{"windows", `C:\tools\docs.CMD`, false, true},
		{"windows", "npx", true, false},
		{"windows", "cmd", false, false},
		{"linux", "npx", false, false},
	} {
		for _, a := range agent.All() {
			instance := &model.Instance{Name: "docs", Server: model.Server{Type: model.Stdio, Command: model.Literal(c.command)}}
			advisor := a.Advisor(model.Scope{OS: c.os, Root: t.TempDir(), Home: t.TempDir()}, written{})
			hints := advisor.Hints(instance, a.Render(&instance.Server).Entry, c.launched)
			if got := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(hint, "cmd /c") }); got != c.want {
				t.Errorf("%s, %+v: the hints are %q", a.Name(), c, hints)
			}
		}
	}
}
