package model

import (
	"strings"
	"testing"
)

func shownServer(i Instance) string {
	return spelt(i.Server.Value(func(t Template) Value { return StringValue(t.String()) }))
}

func TestFillAPreset(t *testing.T) {
	definition := Definition{
		Type: HTTP, URL: new("https://{host}/{team}"), Command: new("unused"),
		Headers: map[string]string{"B": "Bearer {token}", "A": "${key}"},
		OAuth:   &OAuth{ClientID: new("{host}"), CallbackPort: new(7), Scopes: []string{"{team}.read"}},
		Rules:   new("Ask {host} with {token} and {key}."),
	}
	d := Declaration{Key: "docs", Preset: "acme/docs", Params: map[string]Template{
		"host": Literal("{team}"), "team": Literal(""), "token": Reference(Ref{Kind: FromEnv, Name: "T"}),
	}}
	instance, found := d.Fill(definition, Origin{}, []string{"claude"})
	same(t, "diagnostics", found, nil)
	same(t, "server", shownServer(instance), `{"headers":{"A":"$<stored key>","B":"Bearer <env T>"},`+
		`"oauth":{"callbackPort":7,"clientId":"{team}","scopes":[".read"]},"type":"http","url":"https://{team}/"}`)
	same(t, "rules", *instance.Rules, "Ask {team} with <token> and <key>.")
	same(t, "stored", instance.StoredParams(), []string{"key"})
	same(t, "dropped", instance.Dropped, []string{"command is dropped: it has no meaning for a server of type http"})
	same(t, "defaults", []string{instance.Name, instance.Agents[0], string(instance.Delivery)}, []string{"docs", "claude", "auto"})
	same(t, "the declaration's reference", d.Params["token"][0].Ref.Param, "")
}

func TestFillInPlace(t *testing.T) {
	definition := Definition{Type: Stdio, Command: new("fs"), Args: []string{"{root}/x", "", "${A:-b}"}, Rules: new("In {root}, as ${USER}.")}
	d := Declaration{Key: "files", Name: "fs", Server: &definition, Agents: []string{}, Cwd: "${workspaceFolder}/{sub}", Params: map[string]Template{
		"root": Reference(Ref{Kind: FromPath, Name: "data"}), "sub": Literal("s"),
	}}
	instance, found := d.Fill(definition, InPlaceOrigin(d.Key), []string{"claude"})
	same(t, "diagnostics", found, nil)
	same(t, "server", shownServer(instance), `{"args":["<path data>/x","","<env A or 'b'>"],"command":"fs","cwd":"<path .>/s","type":"stdio"}`)
	same(t, "rules", *instance.Rules, "In data, as <USER>.")
	same(t, "name", instance.Name, "fs")
	same(t, "agents", instance.Agents, nil)
}

func TestFillReports(t *testing.T) {
	options := map[string]Parameter{"mode": {Description: new("Access."), Options: []Option{{"ro", "Read only"}, {"rw", ""}}}}
	for _, c := range []struct {
		command, param string
		value          Template
		want           string
	}{
		{"{mode}", "mode", Literal("rw"), ""},
		{"{mode}", "mode", Reference(Ref{Kind: FromEnv, Name: "M"}), ""},
		{"{mode}", "mode", Literal("canary"), "options: Access.\n  hint: accepted values: ro (Read only), rw"},
		{"{mode}", "mode", Literal(""), "not one of its options"},
		{"{mode}", "mdoe", Literal("canary"), "no placeholder {mdoe}\n  hint: did you mean \"mode\"?"},
		{"{mode} {canary-1}", "mode", Literal("ro"), "warning: malformed placeholder in command at offset 7"},
	} {
		d := Declaration{Key: "db", Params: map[string]Template{c.param: c.value}}
		_, found := d.Fill(Definition{Type: Stdio, Command: &c.command, Parameters: options}, Origin{}, nil)
		if got := found.Error(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "canary") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
