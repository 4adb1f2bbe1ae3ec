package model

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func vectors[T any](t *testing.T, section string) (list []T) {
	t.Helper()
	data, err := os.ReadFile("../../shared/skillkeeper/vectors.json")
	if err != nil {
		t.Skipf("SkillKeeper's vectors are not here: %v", err)
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(data, &sections); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(sections[section], &list); err != nil || len(list) == 0 {
		t.Fatalf("no %s vectors: %v", section, err)
	}
	return list
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%q (-want +got):\n%s", what, diff)
	}
}

func TestSnakeCaseAndRemoteVectors(t *testing.T) {
	for section, convert := range map[string]func(string) string{"snake_case": SnakeCase, "remote": NormalizeRemote} {
		for _, v := range vectors[struct{ Input, Output string }](t, section) {
			same(t, v.Input, convert(v.Input), v.Output)
		}
	}
}

func TestAllocateVectors(t *testing.T) {
	for _, v := range vectors[struct {
		Source, Output string
		Existing       []string
	}](t, "allocate") {
		same(t, v.Source, AllocateName(v.Source, func(name string) bool { return slices.Contains(v.Existing, name) }), v.Output)
	}
}

func TestPlaceholderSyntaxVectors(t *testing.T) {
	for _, v := range vectors[struct {
		Input  string
		Output *Malformed
	}](t, "placeholder_syntax") {
		var got *Malformed
		if m, found := checkPlaceholders(v.Input); found {
			got = &m
		}
		same(t, v.Input, got, v.Output)
	}
}

func TestDescriptionVectors(t *testing.T) {
	for _, v := range vectors[struct {
		ID, Input        string
		Spans, Truncated Description
		Visible          int
	}](t, "description") {
		d := ParseDescription(v.Input)
		same(t, v.ID, d, v.Spans)
		same(t, v.ID, d.Visible(), v.Visible)
		same(t, v.ID, d.Truncate(), v.Truncated)
	}
}
