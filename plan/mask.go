package plan

import (
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// Mask hides what may be somebody's secret in text that was read from a native file.
type Mask struct {
	// Secrets are stored values, which are hidden wherever they stand.
	Secrets model.Secrets
	// public says that the text came from a manifest or a preset instead.
	public bool
}

// Old returns what may be shown of a scalar. path is its keys, and previous the list item before it.
func (m Mask) Old(path []string, previous, text string) string {
	settings := func(key string) bool {
		key = strings.ToLower(key)
		return key == "env" || key == "environment" || strings.HasSuffix(key, "headers")
	}
	if !m.public && text != "" && (slices.ContainsFunc(path, settings) || slices.Contains(m.Secrets, text)) {
		return model.Masked
	}
	// A value as short as "3" would blot out parts of everything.
	const shortest = 4
	long := slices.DeleteFunc(slices.Clone(m.Secrets), func(secret string) bool { return len(secret) < shortest })
	return maskCredentials(path, previous, long.Mask(text))
}

func maskCredentials(path []string, previous, text string) string {
	key := ""
	if len(path) > 0 {
		key = path[len(path)-1]
	}
	return model.MaskCredentials(key, previous, text)
}

func secretsIn(values map[string]string) model.Secrets {
	var secrets model.Secrets
	for _, name := range model.SortedKeys(values) {
		secrets = append(secrets, values[name])
	}
	return secrets
}
