package model_test

import (
	"testing"

	"github.com/skmcp/skmcp/model"
)

func TestMaskCredentials(t *testing.T) {
	for _, c := range []struct{ key, previous, text, want string }{
		{"API_KEY", "", "abc", "<masked>"},
		{"PGPASSWORD", "", "123456", "<masked>"},
		{"Authorization", "", "Bearer abc", "Bearer <masked>"},
		{"x-functions-key", "", "abcdefgh", "<masked>"},
		{"args", "--token", "abc", "<masked>"},
		{"args", "", "--password=abc", "--password=<masked>"},
		{"args", "-e", "GITHUB_TOKEN=abc", "GITHUB_TOKEN=<masked>"},
		{"args", "--header", "Authorization: Bearer abc", "Authorization: Bearer <masked>"},
		{"args", "-c", "server --api-key abcdef --port 1", "server --api-key <masked> --port 1"},
		{"args", "", `{"a":{"apiKey":"a b"},"n":"x"}`, `{"a":{"apiKey":"<masked>"},"n":"x"}`},
		{"args", "", `"{\"clientSecret\":\"abc\"}"`, `"{\"clientSecret\":\"<masked>\"}"`},
		{"url", "", "https://example.com/mcp?team=a&access_token=abc&v=2", "https://example.com/mcp?team=a&access_token=<masked>&v=2"},
		{"args", "", "--url=https://example.com?apikey=abc", "--url=https://example.com?apikey=<masked>"},
		{"DATABASE_URL", "", "postgres://app:p@ss/w@db:5432/app", "postgres://app:<masked>@db:5432/app"},
		{"url", "", "https://0123456789abcdefgh@example.com/a.git", "https://<masked>@example.com/a.git"},
		{"args", "", "ghp_0123456789abcdefghij", "<masked>"},
		{"url", "", "https://example.com/s/Zm9vYmFyMTIzNDU2Nzg5MGFiY2RlZmdo/mcp", "https://example.com/s/<masked>/mcp"},
		{"", "", `// "API_TOKEN": "abc",`, `// "API_TOKEN": "<masked>",`},
	} {
		if got := model.MaskCredentials(c.key, c.previous, c.text); got != c.want {
			t.Errorf("MaskCredentials(%q, %q, %q) = %q, want %q", c.key, c.previous, c.text, got, c.want)
		}
	}
}

func TestOrdinaryTextIsNoCredential(t *testing.T) {
	for _, c := range [][3]string{
		{"MAX_TOKENS", "", "64000"},
		{"TOKEN_FILE", "", "token.txt"},
		{"AUTH_MODE", "", "interactive"},
		{"SORT_KEY", "", "date"},
		{"USE_AUTH", "", "true"},
		{"API_KEY", "", ""},
		{"API_KEY", "", "${API_KEY}"},
		{"API_KEY", "", "${input:key}"},
		{"API_KEY", "", "YOUR_API_KEY"},
		{"API_KEY", "", "%API_KEY%"},
		{"Authorization", "", "Bearer <env TOKEN>"},
		{"Authorization", "", "Bearer $TOKEN"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "", "/etc/gcp/service.json"},
		{"rules", "", "It takes Bearer authentication."},
		{"args", "--token", "--verbose"},
		{"args", "-e", "GITHUB_PERSONAL_ACCESS_TOKEN"},
		{"args", "-y", "@modelcontextprotocol/server-sequential-thinking@2025.7.1"},
		{"args", "--from", "git+https://example.com/a/b@0123456789abcdef0123456789abcdef01234567"},
		{"args", "", "image@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"},
		{"TRUSTED_SHA256S", "", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"},
		{"url", "", "https://example.com:8443/@scope/pkg"},
		{"url", "", "ssh://git@example.com/a.git"},
	} {
		if found := model.FindCredentials(c[0], c[1], c[2]); len(found) > 0 {
			t.Errorf("FindCredentials(%q) = %v", c, found)
		}
	}
}
