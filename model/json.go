package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
)

// AppendJSON appends v as compact JSON with sorted keys. This is the canonical
// form that SkillKeeper hashes.
func (v Value) AppendJSON(out []byte) []byte { return v.appendJSON(out) }

func (v *Value) appendJSON(out []byte) []byte {
	switch v.Kind {
	case Absent, Null:
		return append(out, "null"...)
	case String, Date:
		return AppendJSONString(out, v.Text)
	case Array:
		out = append(out, '[')
		for i := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = v.Items[i].appendJSON(out)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		var room [fewKeys]int
		for n, i := range v.keyOrder(room[:0]) {
			if n > 0 {
				out = append(out, ',')
			}
			out = append(AppendJSONString(out, v.Members[i].Key), ':')
			out = v.Members[i].Value.appendJSON(out)
		}
		return append(out, '}')
	default:
		return append(out, v.Text...)
	}
}

// AppendJSONString appends s in quotes, escaping only what JSON requires.
// encoding/json also escapes U+2028, which would change SkillKeeper's hash.
func AppendJSONString(out []byte, s string) []byte {
	const digits = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(append(out, s[start:i]...), '\\')
		start = i + 1
		if short := bytes.IndexByte([]byte("\"\\\b\t\n\f\r"), c); short >= 0 {
			out = append(out, `"\btnfr`[short])
		} else {
			out = append(out, 'u', '0', '0', digits[c>>4], digits[c&0xf])
		}
	}
	return append(append(out, s[start:]...), '"')
}

// MarshalJSON implements [json.Marshaler]. A number that JSON cannot spell,
// such as TOML's inf, becomes a string.
func (v Value) MarshalJSON() ([]byte, error) {
	out := v.AppendJSON(nil)
	if !json.Valid(out) {
		return AppendJSONString(nil, string(out)), nil
	}
	return out, nil
}

// UnmarshalJSON implements [json.Unmarshaler]. Keys come out sorted.
func (v *Value) UnmarshalJSON(data []byte) error {
	data = bytes.TrimSpace(data)
	*v = Value{}
	switch {
	case !json.Valid(data):
		return json.Unmarshal(data, new(json.RawMessage))
	case data[0] == '{':
		var members map[string]Value
		err := json.Unmarshal(data, &members)
		v.Kind = Object
		for _, key := range slices.Sorted(maps.Keys(members)) {
			v.Members = append(v.Members, Pair(key, members[key]))
		}
		return err
	case data[0] == '[':
		v.Kind = Array
		return json.Unmarshal(data, &v.Items)
	case data[0] == '"':
		v.Kind = String
		return json.Unmarshal(data, &v.Text)
	case data[0] == 'n':
		v.Kind = Null
	case data[0] == 't' || data[0] == 'f':
		v.Kind, v.Text = Bool, string(data)
	default:
		v.Kind, v.Text = Number, string(data)
	}
	return nil
}

// Digest returns "sha256:" and the SHA-256 of data in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Fingerprint returns the first 128 bits of the SHA-256 of v's canonical JSON, in hexadecimal.
func (v Value) Fingerprint() string {
	var room [512]byte
	sum := sha256.Sum256(v.AppendJSON(room[:0]))
	return hex.EncodeToString(sum[:16])
}
