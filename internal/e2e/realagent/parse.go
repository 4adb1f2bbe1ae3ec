//go:build agents

package realagent

import (
	"encoding/json"
	"regexp"
	"strings"
)

type server struct{ Name, Status string }

// events gathers the servers of each line of JSON that pick accepts. The last verdict wins.
func events[Event any](output string, pick func(Event) []server) map[string]string {
	status := map[string]string{}
	for line := range strings.Lines(output) {
		var event Event
		if json.Unmarshal([]byte(line), &event) == nil {
			for _, found := range pick(event) {
				if found.Status != "pending" || status[found.Name] == "" {
					status[found.Name] = found.Status
				}
			}
		}
	}
	return status
}

func parseClaude(output string) map[string]string {
	return events(output, func(event struct {
		Servers []server `json:"mcp_servers"`
	}) []server {
		return event.Servers
	})
}

func parseCopilot(output string) map[string]string {
	type data struct {
		Servers            []server
		ServerName, Status string
	}
	return events(output, func(event struct{ Data data }) []server {
		if event.Data.ServerName != "" && event.Data.Status != "" {
			return []server{{event.Data.ServerName, event.Data.Status}}
		}
		return event.Data.Servers
	})
}

// rows reads a list for people, given a pattern that captures a name and a status.
func rows(output, pattern string) map[string]string {
	status := map[string]string{}
	plain := regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]").ReplaceAllString(output, "")
	for _, row := range regexp.MustCompile(pattern).FindAllStringSubmatch(plain, -1) {
		status[row[1]] = strings.ToLower(row[2])
	}
	return status
}

// parseOpenCode reads "●  ✓ files connected".
func parseOpenCode(output string) map[string]string {
	return rows(output, `(?m)^\S +\p{So} (\S+) (\w.*)$`)
}

// parseGemini reads "✓ files: npx pkg (stdio) - Connected".
func parseGemini(output string) map[string]string {
	return rows(output, `(?m)^\S +(\S+?):? .*\(\w+\) - (\w+)$`)
}
