package reconcile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/model"
)

// newInstance is an instance on its way into the manifest.
type newInstance struct {
	key, name string
	// entries are what it was imported from; only is the list of agents of one that was added.
	entries []*foundEntry
	only    []string

	// One of preset and definition is set. server is the latter, its credentials replaced by stored values.
	preset     string
	definition model.Value
	server     model.Server
	cwd        model.Value
	params     model.Value
	native     model.Value
	stored     map[string]string
	notes      []string
}

func (n *newInstance) agents() []string {
	names := slices.Clone(n.only)
	for _, e := range n.entries {
		names = append(names, e.agent.Name())
	}
	slices.SortFunc(names, agentOrder())
	return slices.Compact(names)
}

// declaration returns what stands under the instance's key, given the manifest's agents.
func (n *newInstance) declaration(agents []string) model.Value {
	var name, preset, own, timeout model.Value
	if n.key != n.name {
		name = model.StringValue(n.name)
	}
	if n.preset != "" {
		preset = model.StringValue(n.preset)
	}
	if mine := n.agents(); len(mine) > 0 && !slices.Equal(slices.Sorted(slices.Values(mine)), slices.Sorted(slices.Values(agents))) {
		own = model.StringsValue(mine)
	}
	if n.server.Timeout > 0 {
		timeout = model.StringValue(model.ShowDuration(n.server.Timeout))
	}
	return model.ObjectValue(model.Pair("name", name), model.Pair("preset", preset), model.Pair("server", n.definition), model.Pair("params", n.params),
		model.Pair("cwd", n.cwd), model.Pair("timeout", timeout), model.Pair("agents", own), model.Pair("native", n.native))
}

// define writes a server as a definition in place. Its credentials, and any of the known values, become stored values.
func (n *newInstance) define(server model.Server, rules *string, known map[string]string) error {
	if slices.ContainsFunc(server.Refs(), func(ref *model.Ref) bool { return hasCredentialDefault(model.Segment{Ref: ref}) }) {
		return errors.New("the default of one of its variables looks like a credential, which may not go into the manifest")
	}
	n.server = server
	n.server.Args, n.server.Env, n.server.Headers = slices.Clone(server.Args), slices.Clone(server.Env), slices.Clone(server.Headers)
	n.server.Command, n.server.URL = n.extract("", "", server.Command, known), n.extract("", "", server.URL, known)
	previous := ""
	for i, arg := range server.Args {
		n.server.Args[i], previous = n.extract("", previous, arg, known), arg.String()
	}
	for _, settings := range [][]model.Setting{n.server.Env, n.server.Headers} {
		for i := range settings {
			settings[i].Value = n.extract(settings[i].Name, "", settings[i].Value, known)
		}
	}
	n.definition = n.server.Value(n.text)
	n.definition, n.cwd = n.definition.Without("cwd"), n.definition.Get("cwd")
	if rules != nil {
		n.definition = n.definition.With("rules", n.text(model.Literal(*rules)))
	}
	return n.verify(rules)
}

// extract replaces each credential in a template's text by a stored value.
func (n *newInstance) extract(key, previous string, t model.Template, known map[string]string) model.Template {
	found := credentialsIn(key, previous, t)
	var out model.Template
	offset := 0
	for _, segment := range t {
		if segment.Ref != nil {
			out, offset = append(out, segment), offset+len(standIn)
			continue
		}
		spans := knownIn(segment.Text, known)
		for _, c := range found {
			c.Start, c.End = c.Start-offset, c.End-offset
			overlaps := func(other model.Credential) bool { return other.Start < c.End && c.Start < other.End }
			if c.Start >= 0 && c.End <= len(segment.Text) {
				if i := slices.IndexFunc(spans, overlaps); i < 0 || spans[i].Start > c.Start || spans[i].End < c.End {
					spans = append(slices.DeleteFunc(spans, overlaps), c)
				}
			}
		}
		slices.SortFunc(spans, func(a, b model.Credential) int { return a.Start - b.Start })
		done := 0
		for _, c := range spans {
			if c.Start >= done {
				out = out.AppendText(segment.Text[done:c.Start]).Append(model.Reference(model.Ref{Param: n.store(c.Name, segment.Text[c.Start:c.End])}))
				done = c.End
			}
		}
		out, offset = out.AppendText(segment.Text[done:]), offset+len(segment.Text)
	}
	return out
}

// knownIn finds stored values in text. A short one counts only as the whole text.
func knownIn(text string, known map[string]string) (spans []model.Credential) {
	const shortest = 4
	for _, name := range model.SortedKeys(known) {
		if at := strings.Index(text, known[name]); at >= 0 && (len(known[name]) >= shortest || text == known[name]) {
			spans = append(spans, model.Credential{Start: at, End: at + len(known[name]), Name: name})
		}
	}
	return spans
}

// store keeps a value, and returns the name of its parameter.
func (n *newInstance) store(name, value string) string {
	for _, existing := range model.SortedKeys(n.stored) {
		if n.stored[existing] == value {
			return existing
		}
	}
	if name == "" || name == "authorization" || model.WordLength(name) < len(name) {
		name = "token"
	}
	if name = n.freeParam(name); n.stored == nil {
		n.stored = map[string]string{}
	}
	n.stored[name] = value
	return name
}

func (n *newInstance) freeParam(stem string) string {
	taken := func(name string) bool {
		_, stored := n.stored[name]
		return stored || n.params.Has(name) || slices.ContainsFunc(n.server.Refs(), func(ref *model.Ref) bool { return ref.Param == name })
	}
	name := stem
	for i := 2; taken(name); i++ {
		name = stem + "_" + strconv.Itoa(i)
	}
	return name
}

// text spells a template for the manifest, as plainly as reads back the same.
func (n *newInstance) text(t model.Template) model.Value {
	spell := func(literal func(string) string) string {
		var out strings.Builder
		for _, segment := range t {
			if segment.Ref == nil {
				out.WriteString(literal(segment.Text))
			} else {
				out.WriteString(shorthand(segment.Ref))
			}
		}
		return out.String()
	}
	for _, literal := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return strings.ReplaceAll(text, "${", "$${") },
	} {
		text := spell(literal)
		if _, malformed := model.FindMalformed(text, model.InPlace); !malformed && sameTemplate(model.ParseTemplate(text, model.InPlace), t) {
			return model.StringValue(text)
		}
	}
	return model.StringValue(spell(n.quote))
}

func shorthand(ref *model.Ref) string {
	switch {
	case ref.Kind == model.FromPath:
		return "${workspaceFolder}"
	case ref.Kind != model.FromEnv:
		return "{" + ref.Param + "}"
	case ref.Default != nil:
		return "${" + ref.Name + ":-" + *ref.Default + "}"
	}
	return "${" + ref.Name + "}"
}

// quote moves what would be read as a placeholder into literal parameters, since a value may hold braces.
func (n *newInstance) quote(text string) string {
	var out strings.Builder
	for text != "" {
		start := strings.IndexByte(text, '{')
		end := len(text)
		if start < 0 {
			start = end
		} else if closing := strings.IndexByte(text[start:], '}'); closing >= 0 {
			end = start + closing + 1
		}
		// A dollar sign would join the brace after it.
		start = len(strings.TrimRight(text[:start], "$"))
		if out.WriteString(text[:start]); start < end {
			out.WriteString("{" + n.literalParam(text[start:end]) + "}")
		}
		text = text[end:]
	}
	return out.String()
}

func (n *newInstance) literalParam(text string) string {
	if i := slices.IndexFunc(n.params.Members, func(m model.Member) bool { return m.Value.Text == text }); i >= 0 {
		return n.params.Members[i].Key
	}
	word := strings.Trim(text, "${}")
	name := n.freeParam(cmp.Or(word[:model.WordLength(word)], "text"))
	n.params = n.params.With(name, model.StringValue(text))
	return name
}

func sameTemplate(a, b model.Template) bool {
	return slices.EqualFunc(a, b, func(a, b model.Segment) bool {
		return a.Text == b.Text && (a.Ref == nil) == (b.Ref == nil) && (a.Ref == nil || a.Ref.String() == b.Ref.String())
	})
}

// verify writes the instance into a manifest of its own, and reads it back.
func (n *newInstance) verify(rules *string) error {
	trial := *n
	trial.key, trial.name = "trial", cmp.Or(n.name, "trial")
	text, err := edit.SetYAML("", []byte("version: 1\nagents: [claude]\ninstances: {}\n"), []string{"instances"}, model.Pair(trial.key, trial.declaration(nil)))
	if err != nil {
		return errors.New("its text cannot be written as YAML")
	}
	manifest, err := store.ParseManifest("", text, agent.Names())
	if err != nil {
		return errors.New("a manifest cannot hold it: " + reasonOf(err))
	}
	d := &manifest.Instances[0]
	filled, problems := d.Fill(*d.Server, model.Origin{}, nil)
	intended := model.Instance{Name: filled.Name, Server: n.server}
	if problems.Err() != nil || filled.LaunchHash() != intended.LaunchHash() || rules != nil && *filled.Rules != *rules {
		return errors.New("a manifest would not read it back the same")
	}
	return nil
}
