package model

import (
	"maps"
	"slices"
	"strings"
)

// Keys is a set of keys of an entry. A key that maps to nil stands for all of
// its value, and otherwise only for the keys below it.
type Keys map[string]Keys

// NewKeys returns the set of the given JSON pointers, such as /oauth/clientId.
func NewKeys(pointers ...string) Keys { return Keys{}.With(pointers) }

// With returns the set and the keys that the pointers name.
func (k Keys) With(pointers []string) Keys {
	for _, pointer := range pointers {
		k = k.with(strings.Split(strings.TrimPrefix(pointer, "/"), "/"))
	}
	return k
}

func (k Keys) with(steps []string) Keys {
	key := strings.ReplaceAll(strings.ReplaceAll(steps[0], "~1", "/"), "~0", "~")
	below, listed := k[key]
	if listed && below == nil {
		return k
	}
	grown := Keys{key: nil}
	maps.Copy(grown, k)
	if grown[key] = nil; len(steps) > 1 {
		grown[key] = below.with(steps[1:])
	}
	return grown
}

// Select returns the part of an object that the set covers.
func (k Keys) Select(v Value) Value {
	whole := func(key string) bool { below, listed := k[key]; return listed && below == nil }
	covered := 0
	for covered < len(v.Members) && whole(v.Members[covered].Key) {
		covered++
	}
	if covered == len(v.Members) {
		return v
	}
	all := v.Members
	v.Members = nil
	for _, m := range all {
		if below := k[m.Key]; below != nil {
			if m.Value = below.Select(m.Value); len(m.Value.Members) > 0 {
				v.Members = append(v.Members, m)
			}
		} else if whole(m.Key) {
			v.Members = append(v.Members, m)
		}
	}
	return v
}

// Strip returns an object less the part that the set covers, and less the objects that this empties.
func (k Keys) Strip(v Value) Value {
	for _, m := range v.Members {
		switch below, listed := k[m.Key]; {
		case listed && below == nil:
			v = v.Without(m.Key)
		case listed && len(m.Value.Members) > 0:
			rest := below.Strip(m.Value)
			if rest.Empty() {
				rest = Value{}
			}
			v = v.With(m.Key, rest)
		}
	}
	return v
}

// Outside returns sorted pointers to the innermost keys of an object that the set does not cover.
func (k Keys) Outside(v Value) []string {
	var pointers []string
	for i := range v.Members {
		m := &v.Members[i]
		below, listed := k[m.Key]
		if listed && below == nil {
			continue
		}
		step := "/" + strings.ReplaceAll(strings.ReplaceAll(m.Key, "~", "~0"), "/", "~1")
		if len(m.Value.Members) == 0 {
			pointers = append(pointers, step)
		}
		for _, rest := range below.Outside(m.Value) {
			pointers = append(pointers, step+rest)
		}
	}
	slices.Sort(pointers)
	return pointers
}
