package store

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/skmcp/skmcp/model"
)

// ApprovalsFile is in a scope's state folder.
const ApprovalsFile = "approved.yml"

// launchPrefix keeps YAML from reading a hash as a number.
const launchPrefix = "launch:"

type approvals struct {
	Version int `json:"version"`
	// Project is for people who look into the state folder.
	Project  string   `json:"project"`
	Approved []string `json:"approved"`
}

// ParseApprovals returns the launch hashes that were approved.
func ParseApprovals(file string, src []byte) (map[string]bool, error) {
	approved := map[string]bool{}
	if len(src) == 0 {
		return approved, nil
	}
	var stored approvals
	at := model.Position{File: file}
	if err := yaml.Unmarshal(src, &stored); err != nil {
		return nil, model.Errorf(at, "the approvals cannot be read: %v", err).WithHint("delete the file, and run skmcp approve")
	}
	if stored.Version > formatVersion {
		return nil, model.Errorf(at, "the approvals were written by a newer release").WithHint("upgrade skmcp")
	}
	for _, hash := range stored.Approved {
		approved[strings.TrimPrefix(hash, launchPrefix)] = true
	}
	return approved, nil
}

// FormatApprovals returns the file that [ParseApprovals] reads.
func FormatApprovals(project string, approved map[string]bool) ([]byte, error) {
	stored := approvals{Version: formatVersion, Project: model.Printable(project)}
	for _, hash := range model.SortedKeys(approved) {
		stored.Approved = append(stored.Approved, launchPrefix+hash)
	}
	return yaml.Marshal(stored)
}
