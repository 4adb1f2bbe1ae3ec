//go:build agents

package realagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"
)

// Trust does what a person's answer to each agent's trust question does, and keeps
// its other settings. Set an agent's Override first.
func (s *Sandbox) Trust(agents ...*Agent) {
	s.t.Helper()
	for _, agent := range agents {
		agent.trust(s)
	}
}

func trustClaude(s *Sandbox) {
	s.setJSON(filepath.Join(s.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"), "projects", map[string]map[string]bool{s.Dir: {"hasTrustDialogAccepted": true}})
	s.setJSON(filepath.Join(s.folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), "enableAllProjectMcpServers", true)
}

func trustCodex(s *Sandbox) {
	s.rewrite(filepath.Join(s.folder("CODEX_HOME", ".codex"), "config.toml"), func(old []byte) []byte {
		return fmt.Appendf(old, "\n[projects.%q]\ntrust_level = \"trusted\"\n", s.Dir)
	})
}

func trustCopilot(s *Sandbox) {
	s.setJSON(filepath.Join(s.folder("COPILOT_HOME", ".copilot"), "config.json"), "trustedFolders", []string{s.Dir})
}

func trustGemini(s *Sandbox) {
	dir := filepath.Join(s.folder("GEMINI_CLI_HOME", ""), ".gemini")
	s.setJSON(filepath.Join(dir, "trustedFolders.json"), s.Dir, "TRUST_FOLDER")
	// Its first question is how to sign in.
	s.setJSON(filepath.Join(dir, "settings.json"), "security", json.RawMessage(`{"auth": {"selectedType": "gemini-api-key"}}`))
}

// setJSON sets one top-level key of a file.
func (s *Sandbox) setJSON(path, key string, value any) {
	s.rewrite(path, func(old []byte) []byte {
		members := map[string]any{}
		if len(old) > 0 {
			standard, err := hujson.Standardize(old)
			s.must(errors.Join(err, json.Unmarshal(standard, &members)))
		}
		members[key] = value
		text, err := json.MarshalIndent(members, "", "  ")
		s.must(err)
		return text
	})
}

func (s *Sandbox) rewrite(path string, change func(old []byte) []byte) {
	old, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		s.must(err)
	}
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, change(old), 0o600))
}
