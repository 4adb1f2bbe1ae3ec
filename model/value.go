package model

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value. The zero Value is Absent.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
	Date // a TOML date or time
)

// Value is a foreign JSON, TOML or YAML value. Values are shared, so methods
// return changed copies.
type Value struct {
	Kind Kind
	// Line and Column count from 1; they are 0 where unknown.
	Line, Column int32
	// Text is a string's content, or the spelling of any other scalar.
	Text  string
	Items []Value
	// Members keep the order of the file, repeated keys included.
	Members []Member
}

// Member is one key of an object. Its position is that of the key.
type Member struct {
	Key          string
	Line, Column int32
	Value        Value
}

// StringValue returns s as a value.
func StringValue(s string) Value { return Value{Kind: String, Text: s} }

// IntValue returns n as a value.
func IntValue(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// BoolValue returns b as a value.
func BoolValue(b bool) Value { return Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// ArrayValue returns an array of items.
func ArrayValue(items ...Value) Value { return Value{Kind: Array, Items: items} }

// StringsValue returns an array of strings.
func StringsValue(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = StringValue(text)
	}
	return ArrayValue(items...)
}

// ObjectValue returns an object of the members that are not Absent, in order.
func ObjectValue(members ...Member) Value {
	present := 0
	for i := range members {
		if members[i].Value.Kind != Absent {
			present++
		}
	}
	kept := slices.Grow([]Member(nil), present)
	for i := range members {
		if members[i].Value.Kind != Absent {
			kept = append(kept, members[i])
		}
	}
	return Value{Kind: Object, Members: kept}
}

// Pair returns a member without a position.
func Pair(key string, value Value) Member { return Member{Key: key, Value: value} }

// Get returns the value under a path of keys, or an Absent one. Of repeated
// keys the last counts, as it does for the agents.
func (v Value) Get(path ...string) Value {
	current := &v
	for _, key := range path {
		i := current.index(key)
		if i < 0 {
			return Value{}
		}
		current = &current.Members[i].Value
	}
	return *current
}

// Has reports whether the path of keys exists.
func (v Value) Has(path ...string) bool { return v.Get(path...).Kind != Absent }

func (v *Value) index(key string) int {
	for i := len(v.Members) - 1; i >= 0; i-- {
		if v.Members[i].Key == key {
			return i
		}
	}
	return -1
}

// With returns the object with key set in place, or appended. An Absent value
// removes the key.
func (v Value) With(key string, value Value) Value {
	i := v.index(key)
	switch {
	case value.Kind == Absent && i < 0:
		return v
	case value.Kind == Absent:
		v.Members = slices.Concat(v.Members[:i], v.Members[i+1:])
		if v.index(key) >= 0 {
			v.Members = slices.DeleteFunc(v.Members, func(m Member) bool { return m.Key == key })
		}
	case i < 0:
		v = Value{Kind: Object, Line: v.Line, Column: v.Column, Members: append(slices.Clip(v.Members), Pair(key, value))}
	default:
		v.Members = slices.Clone(v.Members)
		v.Members[i].Value = value
	}
	return v
}

// Without returns the object less the given keys.
func (v Value) Without(keys ...string) Value {
	for _, key := range keys {
		v = v.With(key, Value{})
	}
	return v
}

// Overlay returns v with top laid over it: objects merge, anything else is replaced.
func (v Value) Overlay(top Value) Value {
	if top.Kind == Absent {
		return v
	}
	if v.Kind != Object || top.Kind != Object {
		return top
	}
	for _, m := range top.Members {
		v = v.With(m.Key, v.Get(m.Key).Overlay(m.Value))
	}
	return v
}

// Strings returns the texts of an array's items.
func (v Value) Strings() []string {
	var texts []string
	for i := range v.Items {
		texts = append(texts, v.Items[i].Text)
	}
	return texts
}

// Empty reports whether v is null, or an array or object with nothing in it.
func (v Value) Empty() bool {
	return v.Kind == Null || (v.Kind == Array || v.Kind == Object) && len(v.Items)+len(v.Members) == 0
}

// Equal compares meaning: key order, positions and the spelling of numbers do not count.
func (v Value) Equal(other Value) bool { return equal(&v, &other) }

func equal(a, b *Value) bool {
	if a.Kind != b.Kind || len(a.Items) != len(b.Items) || len(a.Members) != len(b.Members) {
		return false
	}
	for i := range a.Items {
		if !equal(&a.Items[i], &b.Items[i]) {
			return false
		}
	}
	if len(a.Members) > 0 && !equalMembers(a, b) {
		return false
	}
	return a.Text == b.Text || a.Kind == Null || a.Kind == Number && canonicalNumber(a.Text) == canonicalNumber(b.Text)
}

func equalMembers(a, b *Value) bool {
	var left, right [fewKeys]int
	order := b.keyOrder(right[:0])
	for n, i := range a.keyOrder(left[:0]) {
		if l, r := &a.Members[i], &b.Members[order[n]]; l.Key != r.Key || !equal(&l.Value, &r.Value) {
			return false
		}
	}
	return true
}

// fewKeys is how many keys an entry seldom exceeds. Up to there, nothing is allocated to compare them.
const fewKeys = 12

// keyOrder appends the members' indexes in the byte order of their keys.
func (v *Value) keyOrder(order []int) []int {
	sorted := true
	for i := range v.Members {
		order = append(order, i)
		sorted = sorted && (i == 0 || v.Members[i-1].Key <= v.Members[i].Key)
	}
	if !sorted {
		slices.SortStableFunc(order, func(i, j int) int { return strings.Compare(v.Members[i].Key, v.Members[j].Key) })
	}
	return order
}

// canonicalNumber gives every spelling of a number one text, without rounding
// it to a float64.
func canonicalNumber(text string) string {
	if _, err := strconv.ParseUint(text, 10, 63); err == nil {
		return text
	}
	// A huge exponent would take minutes to print in decimal.
	if i := strings.IndexAny(text, "eE"); i >= 0 && len(text)-i > 5 {
		return text
	}
	n, _, err := big.ParseFloat(text, 10, 512, big.ToNearestEven)
	if err != nil {
		return text
	}
	return n.Text('g', 120)
}

// Repeated returns the later of two members that an object in v has under one key.
func (v Value) Repeated() (Member, bool) {
	if m := v.repeated(); m != nil {
		return *m, true
	}
	return Member{}, false
}

func (v *Value) repeated() *Member {
	var room [fewKeys]int
	order := v.keyOrder(room[:0])
	for n, i := range order {
		m := &v.Members[i]
		if n > 0 && v.Members[order[n-1]].Key == m.Key {
			return m
		}
		if inner := m.Value.repeated(); inner != nil {
			return inner
		}
	}
	for i := range v.Items {
		if inner := v.Items[i].repeated(); inner != nil {
			return inner
		}
	}
	return nil
}

// SortedMembers returns an object's members in the byte order of their keys.
func (v Value) SortedMembers() []Member {
	var room [fewKeys]int
	order := v.keyOrder(room[:0])
	if slices.IsSorted(order) {
		return v.Members
	}
	sorted := make([]Member, len(order))
	for n, i := range order {
		sorted[n] = v.Members[i]
	}
	return sorted
}
