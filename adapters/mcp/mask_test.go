package mcp

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/skmcp/skmcp/model"
)

func TestCopyMaskedFindsASecretThatArrivesInPieces(t *testing.T) {
	var out strings.Builder
	copyMasked(&out, iotest.OneByteReader(strings.NewReader("a hunter2 b\nkey-one\nkey-two\nhunter2")), model.Secrets{"hunter2", "key-one\nkey-two"})
	if want := "a <masked> b\n<masked>\n<masked>\n<masked>"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestCopyMaskedLeavesOutAnEndlessLine(t *testing.T) {
	var out strings.Builder
	copyMasked(&out, strings.NewReader("a\n"+strings.Repeat("hunter2", 400_000)+"\nb\n"), model.Secrets{"hunter2"})
	if want := "a\n<a line of over 1 MB is left out>\nb\n"; out.String() != want {
		t.Errorf("got %.100q, want %q", out.String(), want)
	}
}
