package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skmcp/skmcp/model"
)

func manyServers(n int, version string) []Change {
	changes := make([]Change, n)
	for i := range changes {
		changes[i] = Change{fmt.Sprintf("server-%05d", i), valueOf(`{"type":"stdio","command":"npx","args":["-y","@acme/fs@` + version + `","--root","data"],"env":{"TOKEN":"${TOKEN}"}}`)}
	}
	return changes
}

func benchmarkSizes(b *testing.B, run func(b *testing.B, f nativeFile, n int)) {
	b.Helper()
	for syntax, name := range []string{model.JSON: "JSON", model.TOML: "TOML"} {
		for _, n := range []int{100, 1000, 10000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				f := nativeFile{syntax: model.Syntax(syntax), container: "s"}
				f.apply(b, manyServers(n, "1")...)
				b.ReportAllocs()
				run(b, f, n)
			})
		}
	}
}

func BenchmarkParseConfig(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, f nativeFile, _ int) {
		for b.Loop() {
			f.parse(b)
		}
	})
}

func BenchmarkUpdateEveryEntry(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, f nativeFile, n int) {
		c, changes := f.parse(b), manyServers(n, "2")
		for b.Loop() {
			if _, _, err := c.Splice(changes, f.added, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkLargeJSON parses, splices and verifies 50 MB in the shape of ~/.claude.json.
func BenchmarkLargeJSON(b *testing.B) {
	const project = `
    "/home/me/project": {
      "allowedTools": [],
      "history": [{"display": "rename the \"user\" table\nand mend the tests", "pastedContents": {}}],
      "lastCost": 0.4213,
      "lastDuration": 182734,
      "hasTrustDialogAccepted": true
    },`
	projects := "\n  \"projects\": {" + strings.Repeat(project, 50<<20/len(project)) + "\n  }"
	for name, src := range map[string]string{"with container": "{" + projects + ",\n  \"s\": {}\n}", "without": "{" + projects + "\n}"} {
		b.Run(name, func(b *testing.B) {
			f, changes := nativeFile{src: []byte(src), container: "s"}, manyServers(10, "1")
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := f.parse(b).Splice(changes, model.Added{}, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
