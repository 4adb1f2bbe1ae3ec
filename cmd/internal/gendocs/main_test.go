package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skmcp/skmcp/cmd/internal/cli"
)

func TestReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(committed), reference()); diff != "" {
		t.Errorf("docs/commands.md is out of date; run make docs:\n%s", diff)
	}
}

func TestEveryHelpHasAnExampleAndFitsATerminal(t *testing.T) {
	root := cli.NewRoot()
	for _, command := range append(commands(root), root) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Long + "\n" + command.UsageString()) {
			if len(strings.TrimRight(line, "\n")) > 80 {
				t.Errorf("%s has a line of more than 80 columns:\n%s", command.CommandPath(), line)
			}
		}
	}
}
