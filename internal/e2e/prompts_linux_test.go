package e2e_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/skmcp/skmcp/internal/e2e"
)

const promptedManifest = `version: 1
agents: [claude, cursor, codex]
instances:
  docs:
    server:
      type: stdio
      command: docs
      args: ["{region}", "{token}"]
      parameters:
        token: {description: From your profile page}
        region: {options: [{value: eu, label: Europe}, {value: us, label: America}]}
`

func TestPromptsAskOnceWithoutEcho(t *testing.T) {
	t.Parallel()
	s := e2e.New(t)
	s.Write("mcp.project.yml", promptedManifest)
	u := startInTerminal(t, s, "apply")
	u.await("Choose docs.region")
	u.press("7\r")
	u.await("Choose docs.region")
	u.press("2\r")
	u.await("Value of docs.token")
	u.press("it's sécret: {x}\r")
	u.await("Apply these changes?")
	u.press("y\r")
	screen := u.finish(0)
	wantText(t, screen, "From your profile page", "1) eu  Europe", "2) us  America")
	if strings.Contains(screen, "sécret") || strings.Count(screen, "Value of") != 1 {
		t.Errorf("the value is shown, or was asked for again:\n%s", screen)
	}
	for _, agent := range []string{".claude", ".cursor", ".codex"} {
		wantText(t, s.Read(agent+"/skills/.skmcp.params.yml"), "docs:\n  region: us\n  token: 'it''s sécret: {x}'\n")
	}

	// An update asks only for what is new, and a pasted value may be longer than a line of a terminal.
	s.Write("mcp.project.yml", strings.Replace(promptedManifest, `"{token}"`, `"{token}", "{team}"`, 1))
	long := strings.Repeat("0123456789", 300)
	u = startInTerminal(t, s, "apply", "-y")
	u.await("Value of docs.team")
	u.press(long + "\r")
	if screen := u.finish(0); strings.Count(screen, "Value of")+strings.Count(screen, "Choose") != 1 {
		t.Errorf("more was asked:\n%s", screen)
	}
	wantText(t, s.Read(".codex/skills/.skmcp.params.yml"), "region: us", long, "sécret")
}

func TestLeavingAPromptChangesNothing(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*typist){
		"Ctrl-C":  func(u *typist) { u.press("half\x03") },
		"Ctrl-D":  func(u *typist) { u.press("\x04") },
		"SIGTERM": func(u *typist) { u.signal(syscall.SIGTERM) },
		"no":      func(u *typist) { u.press("whole\r"); u.await("Apply these changes?"); u.press("\r") },
	} {
		t.Run(name, func(t *testing.T) {
			s := e2e.New(t)
			s.Write("mcp.project.yml", promptedManifest)
			before := exactTree(t, s, "")
			u := startInTerminal(t, s, "apply", "--param", "docs.region=eu")
			u.await("Value of docs.token")
			leave(u)
			u.finish(1)
			wantTree(t, "after leaving", before, exactTree(t, s, ""))
			wantText(t, s.Want(1, "check").Stderr, "not approved")
		})
	}
}

func TestFileChangesBeforeTheAnswer(t *testing.T) {
	t.Parallel()
	const manifest = "version: 1\nagents: [claude, cursor]\ninstances:\n  docs: {server: {type: stdio, command: docs, args: [--token, first-value]}}\n"
	for name, c := range map[string]struct {
		file, text string
		goesOn     bool
	}{
		"another entry comes":        {".mcp.json", "{\n\"mcpServers\": {\"pager\": {\"command\": \"pager\"}}}", true},
		"the manifest gets a remark": {"mcp.project.yml", "# reviewed\n" + manifest, true},
		"our name is taken":          {".mcp.json", `{"mcpServers": {"docs": {"command": "theirs"}}}`, false},
		"the command changes":        {"mcp.project.yml", strings.Replace(manifest, "command: docs", "command: other", 1), false},
		"a masked argument changes":  {"mcp.project.yml", strings.Replace(manifest, "first-value", "other-value", 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := e2e.New(t)
			s.Write("mcp.project.yml", manifest)
			s.Write(".mcp.json", "{}")
			terminal := startInTerminal(t, s, "apply")
			terminal.await("Apply these changes?")
			s.Write(c.file, c.text)
			before := exactTree(t, s, "")
			terminal.press("y\r")
			if !c.goesOn {
				wantText(t, terminal.finish(1), c.file+": error: it changed after the plan was made")
				wantTree(t, "after the refusal", before, exactTree(t, s, ""))
				return
			}
			terminal.finish(0)
			s.Want(0, "plan", "--detailed-exitcode")
			s.Want(0, "destroy", "-y")
			if s.Read(c.file) != c.text {
				t.Errorf("the edit was lost: %s", s.Read(c.file))
			}
		})
	}
}
