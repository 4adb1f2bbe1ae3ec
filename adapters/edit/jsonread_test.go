package edit

import "testing"

func TestJSONObjectAt(t *testing.T) {
	const src = "\ufeff" + `{"a": 1, "projects": {"/x": {"k": 1}, /* c */ "C:\\y": {"k": [2, {}],}, "/z": 3}}`
	for _, c := range []struct {
		src, want string
		path      []string
	}{
		{src, `{"k":1}`, []string{"projects", "/x"}},
		{src, `{"k":[2,{}]}`, []string{"projects", `C:\y`}},
		{src, "null", []string{"projects", "/z"}},
		{src, "null", []string{"projects", "/none"}},
		{src, "null", []string{"a", "b"}},
		{src + "}", "null", []string{"projects", "/x"}},
		{"", "null", []string{"projects"}},
	} {
		if got := string(JSONObjectAt([]byte(c.src), c.path...).AppendJSON(nil)); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.path, c.src, got, c.want)
		}
	}
}
