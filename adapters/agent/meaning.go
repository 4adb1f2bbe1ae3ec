package agent

import (
	"slices"

	"github.com/skmcp/skmcp/model"
)

// tidy is the part of an entry's meaning that all agents share. Under the given
// keys, an empty value is none, and a number or a boolean is its text.
func tidy(entry model.Value, keys ...string) model.Value {
	for i := range entry.Members {
		m := &entry.Members[i]
		if !slices.Contains(keys, m.Key) {
			continue
		}
		if m.Value.Empty() {
			return tidy(entry.Without(m.Key), keys...)
		}
		if v, changed := mapScalars(m.Value, asText); changed {
			entry = entry.With(m.Key, v)
		}
	}
	return entry
}

func asText(v model.Value) model.Value {
	if v.Kind == model.Number || v.Kind == model.Bool {
		v.Kind = model.String
	}
	return v
}

// mapScalars returns v with each scalar passed through change. It copies only what changes.
func mapScalars(v model.Value, change func(model.Value) model.Value) (_ model.Value, changed bool) {
	if v.Kind != model.Array && v.Kind != model.Object {
		mapped := change(v)
		return mapped, mapped.Kind != v.Kind || mapped.Text != v.Text
	}
	for i := range v.Items {
		if item, differs := mapScalars(v.Items[i], change); differs {
			if !changed {
				v.Items, changed = slices.Clone(v.Items), true
			}
			v.Items[i] = item
		}
	}
	for i := range v.Members {
		if value, differs := mapScalars(v.Members[i].Value, change); differs {
			if !changed {
				v.Members, changed = slices.Clone(v.Members), true
			}
			v.Members[i].Value = value
		}
	}
	return v, changed
}

// withType fills in an entry's missing type. remote is the one that a bare url has, or "".
func withType(entry model.Value, remote model.Transport) model.Value {
	switch {
	case entry.Has("type"):
	case entry.Has("command"):
		return entry.With("type", model.StringValue(string(model.Stdio)))
	case entry.Has("url") && remote != "":
		return entry.With("type", model.StringValue(string(remote)))
	}
	return entry
}

// withoutDefault leaves out a key that has its default value.
func withoutDefault(entry model.Value, key string, value model.Value) model.Value {
	if entry.Get(key).Equal(value) {
		return entry.Without(key)
	}
	return entry
}
