package model_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/skmcp/skmcp/model"
)

func TestKeysSplitAnEntry(t *testing.T) {
	var entry model.Value
	if err := json.Unmarshal([]byte(`{"env": {"A": "1"}, "oauth": {"id": "x", "theirs": 1}, "tools": {"a/b": {"mode": "ask"}}, "empty": {}}`), &entry); err != nil {
		t.Fatal(err)
	}
	owned := model.NewKeys("/env", "/oauth/id")
	if got, want := string(owned.Select(entry).AppendJSON(nil)), `{"env":{"A":"1"},"oauth":{"id":"x"}}`; got != want {
		t.Errorf("Select = %s, want %s", got, want)
	}
	if got, want := string(owned.Strip(entry).AppendJSON(nil)), `{"empty":{},"oauth":{"theirs":1},"tools":{"a/b":{"mode":"ask"}}}`; got != want {
		t.Errorf("Strip = %s, want %s", got, want)
	}
	outside := owned.Outside(entry)
	if want := []string{"/empty", "/oauth/theirs", "/tools/a~1b/mode"}; !slices.Equal(outside, want) {
		t.Errorf("Outside = %q, want %q", outside, want)
	}
	if rest := owned.With(outside).Strip(entry); !rest.Empty() {
		t.Errorf("the set with its outside leaves %s", rest.AppendJSON(nil))
	}
	if !slices.Equal(owned.Outside(entry), outside) {
		t.Error("With changed the set that it was called on")
	}
}
