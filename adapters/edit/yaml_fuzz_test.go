package edit

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/adapters/internal/yamldoc"
	"github.com/skmcp/skmcp/model"
)

// FuzzManifestEdit adds, replaces and removes a member of every mapping that is
// up to two keys deep.
func FuzzManifestEdit(f *testing.F) {
	for _, c := range yamlCases {
		f.Add(c.src, "text")
		f.Add(c.want, "two\nlines\n")
	}
	// An edit may be refused where there are anchors, tags, directives, explicit or
	// empty keys, document markers, or line ends that editors do not show.
	unusual := regexp.MustCompile(`[&!?%\x{85}\x{2028}\x{2029}\x{feff}]|<<|---|\.\.\.|\r([^\n]|$)|(^|[\s,\[{]):`)
	f.Fuzz(func(t *testing.T, src, text string) {
		doc, err := yamldoc.Load("m.yml", []byte(src), yamldoc.Options{MergeKeys: true})
		if err != nil || doc.Root.Kind != model.Object || len(src) > 600 {
			return
		}
		run := yamlFuzzRun{T: t, src: src, root: doc.Root, mayRefuse: unusual.MatchString(src)}
		paths := [][]string{nil}
		for _, m := range doc.Root.Members {
			if m.Value.Kind == model.Object || m.Value.Kind == model.Null {
				paths = append(paths, []string{m.Key})
			}
		}
		scalar, list := model.StringValue(text), model.StringsValue([]string{"claude", text})
		nested := model.ObjectValue(model.Pair("args", list), model.Pair("rules", scalar))
		for _, path := range paths {
			run.set(path, model.Pair(text, nested))
			for _, m := range doc.Root.Get(path...).Members {
				run.set(path, model.Pair(m.Key, scalar))
				run.set(path, model.Pair(m.Key, list))
				run.set(path, model.Pair(m.Key, nested), model.Pair("added", scalar))
				out, err := RemoveYAML("m.yml", []byte(src), path, m.Key)
				run.check(out, err, path, run.root.Get(path...).Without(m.Key))
			}
		}
	})
}

type yamlFuzzRun struct {
	*testing.T
	src       string
	root      model.Value
	mayRefuse bool
}

func (r yamlFuzzRun) set(path []string, members ...model.Member) {
	want, dropsItems := r.root.Get(path...), false
	for _, m := range members {
		dropsItems = dropsItems || want.Get(m.Key).Kind == model.Array && m.Value.Kind == model.Array
		want = want.With(m.Key, m.Value)
	}
	out, err := SetYAML("m.yml", []byte(r.src), path, members...)
	if !r.check(out, err, path, want) {
		return
	}
	if again, err := SetYAML("m.yml", out, path, members...); err != nil || !bytes.Equal(again, out) {
		r.Fatalf("setting again changed %q to %q (%v)", out, again, err)
	}
	if before := yamlCommentMarks(r.src); !dropsItems && yamlCommentMarks(string(out)) < before {
		r.Fatalf("a comment of %q is missing in %q", r.src, out)
	}
}

func (r yamlFuzzRun) check(out []byte, err error, path []string, want model.Value) bool {
	if err != nil {
		if !r.mayRefuse {
			r.Fatalf("%q: making %q %s: %v", r.src, path, want.AppendJSON(nil), err)
		}
		return false
	}
	if len(path) > 0 {
		want = r.root.With(path[0], want)
	}
	if after, err := yamldoc.Load("m.yml", out, yamldoc.Options{MergeKeys: true}); err != nil || !after.Root.Equal(want) {
		r.Fatalf("%q became %q (%v), want %s", r.src, out, err, want.AppendJSON(nil))
	}
	return true
}

// yamlCommentMarks counts each # that is not part of a value: changing it to
// "#~" leaves the meaning as it is.
func yamlCommentMarks(src string) (count int) {
	before, _ := yamldoc.Load("", []byte(src), yamldoc.Options{})
	for i := range strings.Count(src, "#") {
		parts := strings.SplitAfterN(src, "#", i+2)
		parts[i] += "~"
		if after, err := yamldoc.Load("", []byte(strings.Join(parts, "")), yamldoc.Options{}); err == nil && after.Root.Equal(before.Root) {
			count++
		}
	}
	return count
}
