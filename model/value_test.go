package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"
)

func parsed(t *testing.T, text string) (v Value) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func spelt(v Value) string { return string(v.AppendJSON(nil)) }

func TestEqualComparesMeaning(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{"30", "30.0", true},
		{"1e3", "1000", true},
		{"1.50", "1.5", true},
		{"1234567890123456789", "1234567890123456788", false},
		{"1e999999999", "2e999999999", false},
		{"1", `"1"`, false},
		{"[]", "{}", false},
		{"[1,2]", "[2,1]", false},
		{`{"a":null}`, `{"b":null}`, false},
		{`{"a":{"b":[1.0]}}`, `{"a":{"b":[1]}}`, true},
	} {
		same(t, c.a+" and "+c.b, parsed(t, c.a).Equal(parsed(t, c.b)), c.equal)
		same(t, c.b+" and "+c.a, parsed(t, c.b).Equal(parsed(t, c.a)), c.equal)
	}
}

func numbered(n int) (forward, backward Value) {
	members := make([]Member, n)
	for i := range members {
		members[i] = Pair("k"+strconv.Itoa(i), IntValue(int64(i)))
	}
	forward = ObjectValue(slices.Clone(members)...)
	slices.Reverse(members)
	return forward, ObjectValue(members...)
}

func TestKeyOrderAndRepeatedKeys(t *testing.T) {
	for _, n := range []int{3, 100} {
		forward, backward := numbered(n)
		same(t, "reordered", forward.Equal(backward), true)
		same(t, "fingerprint", forward.Fingerprint(), backward.Fingerprint())
		same(t, "changed", forward.Equal(backward.With("k0", IntValue(7))), false)
		_, found := forward.Repeated()
		same(t, "no repeat", found, false)

		backward.Members[0] = Member{Key: "k1", Value: IntValue(1)}
		backward.Members[n-2].Line = 9
		same(t, "a key twice", forward.Equal(backward) || backward.Equal(forward), false)
		again, _ := ArrayValue(ObjectValue(Pair("inner", backward))).Repeated()
		same(t, "repeat", again, Member{Key: "k1", Line: 9, Value: IntValue(1)})
	}
	one, two := Pair("a", IntValue(1)), Pair("a", IntValue(2))
	same(t, "the last counts", ObjectValue(one, two).Get("a").Text, "2")
	same(t, "swapped repeats", ObjectValue(one, two).Equal(ObjectValue(two, one)), false)
}

func TestChangesLeaveTheOriginalAlone(t *testing.T) {
	const text = `{"a":{"x":1,"y":[2]},"b":2}`
	v := parsed(t, text)
	same(t, "With", spelt(v.With("b", BoolValue(true)).With("c", StringValue("s"))), `{"a":{"x":1,"y":[2]},"b":true,"c":"s"}`)
	same(t, "Without", spelt(v.Without("a", "z")), `{"b":2}`)
	same(t, "Overlay", spelt(v.Overlay(parsed(t, `{"a":{"y":[3],"z":null}}`))), `{"a":{"x":1,"y":[3],"z":null},"b":2}`)
	same(t, "original", spelt(v), text)
}

func TestCanonicalJSON(t *testing.T) {
	same(t, "escapes", spelt(StringValue("\"\\\b\n\x01<\u2028\x7f")), `"\"\\\b\n\u0001<`+"\u2028\x7f\"")
	same(t, "numbers", spelt(parsed(t, `[1.10, 1234567890123456789012]`)), `[1.10,1234567890123456789012]`)
}

func BenchmarkLargeObject(b *testing.B) {
	for _, n := range []int{2_000, 20_000} {
		forward, backward := numbered(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				forward.Equal(backward)
				forward.Repeated()
			}
		})
	}
}
