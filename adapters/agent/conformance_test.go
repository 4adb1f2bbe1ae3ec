package agent_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/model"
)

// conform runs a test for every agent.
func conform(t *testing.T, test func(*testing.T, *agent.Agent, conformance)) {
	for _, a := range agent.All() {
		t.Run(a.Name(), func(t *testing.T) {
			c, found := cases[a.Name()]
			if !found {
				t.Fatal("the agent has no case in cases_test.go")
			}
			test(t, a, c)
		})
	}
}

// fataler is a test or a property.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t fataler, source string) (v model.Value) {
	t.Helper()
	if err := json.Unmarshal([]byte(source), &v); err != nil {
		t.Fatalf("%v in %s", err, source)
	}
	return v
}

func show(v model.Value) string { return string(v.AppendJSON(nil)) }

// describe spells out all of a server, with its references named.
func describe(server model.Server) string {
	named := server.Value(func(t model.Template) model.Value { return model.StringValue(t.String()) })
	return show(named) + " " + server.Timeout.String()
}

func hasNote(r model.Rendering, part string) bool {
	return slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, part) })
}

func TestEveryCaseHasAnAgent(t *testing.T) {
	for name := range cases {
		if _, err := agent.Find(name); err != nil {
			t.Error(err)
		}
	}
}

func TestEntries(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		if got, all := model.SortedKeys(c.entries), model.SortedKeys(samples); !slices.Equal(got, all) {
			t.Fatalf("the case has entries for %q, want %q", got, all)
		}
		for name, server := range samples {
			t.Run(name, func(t *testing.T) {
				want, got := c.entries[name], a.Render(&server)
				if (got.Unfit != "") != (want.entry == unfit.entry) || (got.Skip != "") != (want.entry == skipped.entry) {
					t.Fatalf("unfit %q, skip %q, want %s", got.Unfit, got.Skip, want.entry)
				}
				if got.Unfit != "" || got.Skip != "" {
					return
				}
				if !got.Entry.Equal(parse(t, want.entry)) {
					t.Errorf("got  %s\nwant %s", show(got.Entry), want.entry)
				}
				if !slices.EqualFunc(got.Notes, want.notes, strings.HasPrefix) {
					t.Errorf("notes %q, want %q", got.Notes, want.notes)
				}
				wantLifted(t, a, parse(t, want.entry))
				wantWritten(t, c, "docs", got.Entry)
			})
		}
	})
}

// wantLifted reads an entry back, which must give a server that renders as that entry.
func wantLifted(t fataler, a *agent.Agent, entry model.Value) model.Server {
	t.Helper()
	server, native, err := a.Lift(entry)
	if err != nil || len(native.Members) > 0 {
		t.Fatalf("lifting %s: %v, with %s left over", show(entry), err, show(native))
	}
	if again := a.Render(&server).Entry; !a.Meaning(again).Equal(a.Meaning(entry)) {
		t.Fatalf("%s came back as %s", show(entry), show(again))
	}
	return server
}

// wantWritten splices an entry into a new file, where our parser and a library's must both find it.
func wantWritten(t fataler, c conformance, name string, entry model.Value) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("writing %s as %q: %v", show(entry), name, err)
		}
	}
	empty, err := edit.ParseConfig("config", nil, c.syntax(), c.container)
	check(err)
	file, _, err := empty.Splice([]edit.Change{{Name: name, Value: entry}}, model.Added{}, nil)
	check(err)
	ours, err := edit.ParseConfig("config", file, c.syntax(), c.container)
	check(err)
	plain := file
	if c.toml {
		var document map[string]any
		check(toml.Unmarshal(file, &document))
		plain, err = json.Marshal(document)
		check(err)
	}
	for _, servers := range []model.Value{model.ObjectValue(ours.Entries...), parse(t, string(plain)).Get(c.container)} {
		if !servers.Equal(model.ObjectValue(model.Pair(name, entry))) {
			t.Fatalf("%s was read as %s from\n%s", show(entry), show(servers), file)
		}
	}
}

func (c conformance) syntax() model.Syntax {
	if c.toml {
		return model.TOML
	}
	return model.JSON
}

func TestLiftGivesTheServerBack(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for name, server := range samples {
			// Some agents write these three as they write another server.
			want := c.entries[name]
			if name == "sse" || name == "empty default" || name == "path" || want.entry == unfit.entry || len(want.notes) > 0 {
				continue
			}
			if got := wantLifted(t, a, parse(t, want.entry)); describe(got) != describe(server) {
				t.Errorf("%s: got %s, want %s", name, describe(got), describe(server))
			}
		}
	})
}

func TestMeaning(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for name, spellings := range c.respelt {
			for _, spelling := range spellings {
				if got, want := a.Meaning(parse(t, spelling)), a.Meaning(parse(t, c.entries[name].entry)); !got.Equal(want) {
					t.Errorf("%s means %s, want %s", spelling, show(got), show(want))
				}
			}
		}
		meanings := map[string]string{}
		for _, want := range c.entries {
			if strings.HasPrefix(want.entry, "{") {
				meaning := show(a.Meaning(parse(t, want.entry)))
				if other, seen := meanings[meaning]; seen && other != want.entry {
					t.Errorf("%s means the same as %s", want.entry, other)
				}
				meanings[meaning] = want.entry
			}
		}
	})
}

func TestForeignKeysStayForeign(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		foreign := parse(t, `{"approvals":{"echo":"always"}}`)
		for _, name := range []string{"stdio", "http", "oauth", "variable", "in headers"} {
			entry := parse(t, c.entries[name].entry).Overlay(foreign)
			if _, native, err := a.Lift(entry); err != nil || !native.Equal(foreign) {
				t.Errorf("%s: lifting leaves %s, %v", name, show(native), err)
			}
			if rest := a.Owned().Strip(entry); !rest.Equal(foreign) {
				t.Errorf("%s: %s is not owned", name, show(rest))
			}
		}
	})
}

func TestNoReferenceForOtherPrivateValues(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, _ conformance) {
		for _, value := range []model.Template{
			model.Reference(model.Ref{Kind: model.FromStore, Param: "KEY"}),
			model.Reference(model.Ref{Kind: model.FromFile, Name: "KEY"}),
			model.Reference(model.Ref{Kind: model.FromCommand, Argv: []string{"KEY"}}),
			variableOr("KEY", "a}b"), // the brace would end the reference
		} {
			for _, server := range []model.Server{
				{Type: model.Stdio, Command: value}, {Type: model.HTTP, URL: value}, withArgs(value), withEnv("KEY", value),
				withHeaders(model.Setting{Name: "X-Key", Value: value}), withOAuth(model.Client{ID: value}),
			} {
				if a.Render(&server).Unfit == "" {
					t.Errorf("%s is said to fit", describe(server))
				}
			}
		}
	})
}

func TestNotesExpandedText(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for _, literal := range lookalikes {
			server, want := withEnv("KEY", text(literal)), slices.Contains(c.expands, literal)
			if got := a.Render(&server); hasNote(got, "will expand") != want || a.Expands(&server) != want {
				t.Errorf("%s: notes %q, Expands %t, want %t", literal, got.Notes, a.Expands(&server), want)
			}
		}
	})
}

func TestNotesWithheldVariables(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for _, name := range []string{"ANTHROPIC_API_KEY", "NPM_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"} {
			for field, server := range map[string]model.Server{
				"env": withEnv(name, variable(name)), "headers": withHeaders(model.Setting{Name: "X-Key", Value: variable(name)}),
			} {
				if got := a.Render(&server); hasNote(got, "withholds "+name) != slices.Contains(c.withholds, field+" "+name) {
					t.Errorf("%s in %s: notes %q", name, field, got.Notes)
				}
			}
		}
	})
}

func TestAwkwardNames(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for _, name := range names {
			if problem := a.NameProblem(name); (problem != "") != slices.Contains(c.badNames, name) {
				t.Errorf("%q has the problem %q", name, problem)
			}
			wantWritten(t, c, name, parse(t, c.entries["stdio"].entry))
		}
	})
}

func TestAwkwardValues(t *testing.T) {
	conform(t, func(t *testing.T, a *agent.Agent, c conformance) {
		for _, literal := range awkward {
			value := text(literal)
			for _, server := range []model.Server{withArgs(value, value), withEnv("a.b", value), withHeaders(model.Setting{Name: "X.Key", Value: value})} {
				got := a.Render(&server)
				if len(got.Notes) > 0 || got.Unfit != "" {
					t.Errorf("%q: notes %q, unfit %q", literal, got.Notes, got.Unfit)
				}
				if lifted := wantLifted(t, a, got.Entry); describe(lifted) != describe(server) {
					t.Errorf("got %s, want %s", describe(lifted), describe(server))
				}
				wantWritten(t, c, "docs", got.Entry)
			}
		}
	})
}
