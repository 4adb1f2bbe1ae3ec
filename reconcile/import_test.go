package reconcile_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/reconcile"
)

// importableInstance draws an instance, with text that is awkward to read back.
func importableInstance(t *rapid.T) model.Value {
	pieces := rapid.SampledFrom([]string{
		"plain", "-y", "a b", `"`, `\`, "é", "007", "no", "#", ": ", "$", "$HOME", "%PATH%", "${ONE}", "${TWO:-x}", "$${ONE}", "${input:id}",
		"${workspaceFolder}", "{env:ONE}", `{"k": 1}`, "{", "}", "{given}", "{stored}",
	})
	text := rapid.Custom(func(t *rapid.T) model.Value {
		return model.StringValue(strings.Join(rapid.SliceOfN(pieces, 1, 3).Draw(t, "pieces"), ""))
	})
	maybe := func(key string, value model.Value) model.Member {
		if rapid.IntRange(0, 2).Draw(t, "has "+key) > 0 {
			value = model.Value{}
		}
		return model.Pair(key, value)
	}
	object, pair, word := model.ObjectValue, model.Pair, model.StringValue
	server := object(pair("type", word("stdio")), pair("command", word("server")), maybe("args", model.ArrayValue(rapid.SliceOfN(text, 0, 3).Draw(t, "args")...)),
		maybe("env", object(pair("ONE", text.Draw(t, "env")))))
	if rapid.Bool().Draw(t, "remote") {
		oauth := object(maybe("clientId", word("client")), maybe("callbackPort", model.IntValue(4321)), maybe("scopes", model.StringsValue([]string{"read", "write"})))
		server = object(pair("type", word(rapid.SampledFrom([]string{"http", "sse"}).Draw(t, "type"))), pair("url", word("https://example.com/"+text.Draw(t, "path").Text)),
			maybe("headers", object(pair("X-Team", text.Draw(t, "header")), maybe("Authorization", word("Bearer ${ONE}")))), maybe("oauth", oauth))
	}
	server = server.With("rules", maybe("rules", word("Ask "+text.Draw(t, "rules").Text+" first.\n")).Value)
	var params model.Value
	if strings.Contains(strings.ReplaceAll(string(server.AppendJSON(nil)), "${given}", ""), "{given}") {
		params = object(pair("given", word("{value}")))
	}
	agent := rapid.SampledFrom(reconcile.Agents())
	return object(pair("server", server), pair("params", params), maybe("cwd", word("sub")), maybe("timeout", word("1500ms")),
		maybe("agents", model.StringsValue(rapid.SliceOfNDistinct(agent, 1, 4, rapid.ID).Draw(t, "agents"))),
		maybe("native", object(pair(agent.Draw(t, "native"), object(pair("extra", object(pair("n", model.IntValue(3)))))))))
}

// TestInitRecoversWhatWasApplied: apply, delete the manifest and the ledgers, init, and the plan is empty.
func TestInitRecoversWhatWasApplied(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatalf("%v", err)
			}
		}
		home, err := os.MkdirTemp("", "skmcp")
		check(err)
		t.Cleanup(func() { _ = os.RemoveAll(home) })
		dir := filepath.Join(home, "project")
		check(os.Mkdir(dir, 0o755))
		instances := model.ObjectValue()
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "docs_1", "My Tool", "x.y", "12"}), 1, 3, rapid.ID).Draw(t, "names") {
			instances = instances.With(name, importableInstance(t))
		}
		agents := rapid.SliceOfNDistinct(rapid.SampledFrom(reconcile.Agents()), 1, 7, rapid.ID).Draw(t, "agents")
		text, err := json.Marshal(model.ObjectValue(model.Pair("version", model.IntValue(1)), model.Pair("agents", model.StringsValue(agents)), model.Pair("instances", instances)))
		check(err)
		t.Logf("%s", text)
		check(os.WriteFile(filepath.Join(dir, "mcp.project.yml"), text, 0o644))
		project, err := reconcile.Open(reconcile.Options{Dir: dir, Env: []string{"HOME=" + home}})
		check(err)
		run, err := project.Plan(ctx, reconcile.Request{})
		check(err)
		values, direct := model.Stored{}, 0
		for _, q := range run.Questions() {
			values[q.Instance] = map[string]string{q.Name: "a stored value"}
		}
		run, err = project.Plan(ctx, reconcile.Request{Values: values})
		check(err)
		check(run.Apply(ctx))
		for _, change := range run.Plan.Changes {
			if !change.Launcher {
				direct++
			}
		}

		check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if entry.Name() == model.LedgerFile || entry.Name() == "mcp.project.yml" {
				return os.Remove(path)
			}
			return err
		}))
		imported, err := project.Init(ctx, reconcile.ImportRequest{})
		check(err)
		for _, left := range imported.Left {
			if !strings.Contains(left.Reason, "launcher entry") {
				t.Fatalf("left %+v", left)
			}
		}
		if (direct > 0) != (len(imported.Instances) > 0) {
			t.Fatalf("%d entries were written without the launcher, and %d instances imported", direct, len(imported.Instances))
		}
		run, err = project.Plan(ctx, reconcile.Request{})
		check(err)
		if run.Plan.Pending() {
			manifest, _ := os.ReadFile(project.Manifest)
			t.Fatalf("the plan is not empty: %+v\n%s", run.Plan.Changes, manifest)
		}
	})
}
