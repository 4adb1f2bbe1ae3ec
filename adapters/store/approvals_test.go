package store

import (
	"strings"
	"testing"
)

func TestVersion1ApprovalsOpen(t *testing.T) {
	want := map[string]bool{"00000000000000000000000000000012": true, "9f86d081884c7d659a2feaa0c55ad015": true}
	src := fixtureV1(t, "approved.yml")
	got, err := ParseApprovals(ApprovalsFile, src)
	wantSame(t, want, got, err)
	written, err := FormatApprovals("/home/me/my project", want)
	wantSame(t, string(src), string(written), err)
}

func TestApprovalsThatCannotBeReadAreRefused(t *testing.T) {
	for src, hint := range map[string]string{"version: 2\n": "upgrade skmcp", "approved: {": "delete the file"} {
		if _, err := ParseApprovals(ApprovalsFile, []byte(src)); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("%q: %v", src, err)
		}
	}
}
