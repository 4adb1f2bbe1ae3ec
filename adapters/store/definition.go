package store

import (
	"math"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

var (
	definitionKeys = []string{"type", "command", "args", "env", "url", "headers", "oauth", "description", "parameters", "rules"}
	oauthKeys      = []string{"clientId", "callbackPort", "scopes"}
	parameterKeys  = []string{"description", "options"}
	optionKeys     = []string{"value", "label"}
	transports     = []string{string(model.Stdio), string(model.HTTP), string(model.SSE)}
)

// definition reads what any definition must be, in a manifest or a lock. A
// list or mapping with nothing under its key is absent, as in a preset.
func (r *reader) definition(all model.Member) (d model.Definition) {
	for _, m := range r.mapping(all) {
		switch m.Key {
		case "type":
			d.Type = model.Transport(r.choice(m, transports))
		case "description":
			d.Description = r.optional(m)
		case "command":
			d.Command = r.command(m)
		case "args":
			d.Args = r.optionalList(m)
		case "env":
			d.Env = r.settings(m)
		case "url":
			d.URL = r.optional(m)
		case "headers":
			d.Headers = r.settings(m)
		case "oauth":
			d.OAuth = r.oauth(m)
		case "parameters":
			d.Parameters = r.parameters(m)
		case "rules":
			d.Rules = r.optional(m)
		case "name":
			r.failKey(m, `the instance's key is its name; for another one in the native files, put "name" beside "server"`, `a definition in place has no "name"`)
		default:
			if slices.Contains(instanceKeys, m.Key) {
				r.failKey(m, `move it out, beside "server"`, "%q is a key of the instance", m.Key)
			} else {
				r.unknown(m, definitionKeys)
			}
		}
	}
	if v := all.Value; (v.Kind == model.Object || v.Kind == model.Null) && !v.Has("type") {
		r.failKey(all, typeHint(d), `%q has no "type"`, all.Key)
	}
	return d
}

func typeHint(d model.Definition) string {
	switch {
	case d.Command != nil:
		return `add "type: stdio", since it has a command`
	case d.URL != nil:
		return `add "type: http" (or "type: sse" for an older server), since it has a url`
	}
	return `add "type: stdio" with a command, or "type: http" with a url`
}

func (r *reader) command(m model.Member) *string {
	if m.Value.Kind == model.Array {
		r.fail(m.Value, `write the program here and its arguments under "args"`, `"command" must be text, not a list`)
		return new(string)
	}
	return r.optional(m)
}

func (r *reader) optionalList(m model.Member) []string {
	if m.Value.Kind == model.Null {
		return nil
	}
	return r.list(m)
}

func (r *reader) settings(all model.Member) map[string]string {
	members := r.mapping(all)
	if all.Value.Kind != model.Object {
		return nil
	}
	settings := make(map[string]string, len(members))
	for _, m := range members {
		if m.Value.Kind == model.Object && !isBarePlaceholder(m.Value) && m.Value.Has("env") {
			r.fail(m.Value, `here, write "${NAME}"; {env: NAME} goes under "params"`, "%q must be text", shown(m.Key))
			continue
		}
		settings[m.Key], _ = r.text(m.Key, m.Value)
	}
	return settings
}

func (r *reader) oauth(all model.Member) *model.OAuth {
	if all.Value.Kind == model.Null {
		return nil
	}
	var oauth model.OAuth
	for _, m := range r.mapping(all) {
		switch m.Key {
		case "clientId":
			oauth.ClientID = r.optional(m)
		case "scopes":
			oauth.Scopes = r.optionalList(m)
		case "callbackPort":
			port, ok := wholeNumber(m.Value)
			if !ok || port > math.MaxUint16 {
				r.fail(m.Value, "write the number without quotes; it cannot be a placeholder", `"callbackPort" must be a number from 0 to 65535`)
			}
			oauth.CallbackPort = &port
		case "secret":
			r.refuseClientSecret(m)
		default:
			r.unknown(m, oauthKeys)
		}
	}
	return &oauth
}

func (r *reader) parameters(all model.Member) map[string]model.Parameter {
	members := r.mapping(all)
	if len(members) == 0 {
		return nil
	}
	parameters := make(map[string]model.Parameter, len(members))
	for _, entry := range members {
		var parameter model.Parameter
		if kind := entry.Value.Kind; kind != model.Object && kind != model.Null {
			r.fail(entry.Value, `"parameters" holds descriptions and options; values go under "params", beside "server"`, "%q must be a mapping", shown(entry.Key))
		}
		for _, m := range entry.Value.Members {
			switch m.Key {
			case "description":
				parameter.Description = r.optional(m)
			case "options":
				parameter.Options = r.options(m)
			default:
				r.unknown(m, parameterKeys)
			}
		}
		parameters[entry.Key] = parameter
	}
	return parameters
}

func (r *reader) options(all model.Member) (options []model.Option) {
	if all.Value.Kind != model.Array {
		for _, m := range r.mapping(all) {
			options = append(options, model.Option{Value: m.Key, Label: r.label(m)})
		}
	}
	for _, item := range all.Value.Items {
		var option model.Option
		if !item.Has("value") {
			r.fail(item, "write {value: VALUE, label: LABEL}, or all the options as a mapping of value to label", `an option in a list needs a "value"`)
		}
		for _, m := range item.Members {
			switch m.Key {
			case "value":
				option.Value, _ = r.text(m.Key, m.Value)
			case "label":
				option.Label = r.label(m)
			default:
				r.unknown(m, optionKeys)
			}
		}
		options = append(options, option)
	}
	return options
}

// label is blank where it has not been written yet.
func (r *reader) label(m model.Member) string {
	if m.Value.Kind == model.Null {
		return ""
	}
	return *r.optional(m)
}

// server reads a definition in place, which is held to more than a preset is.
func (r *reader) server(m model.Member) *model.Definition {
	d := r.definition(m)
	if d.Type != "" {
		key := "url"
		if d.Type == model.Stdio {
			key = "command"
		}
		if v := m.Value.Get(key); v.Kind == model.Absent || v.Kind == model.String && strings.TrimSpace(v.Text) == "" {
			r.failKey(m, `give it one, or change "type"`, "a server of type %s needs a %q", d.Type, key)
		}
	}
	for _, variable := range m.Value.Get("env").Members {
		if variable.Key == "" || strings.ContainsAny(variable.Key, "=\x00") {
			r.failKey(variable, `write "NAME: value"`, "a variable's name may not be empty or hold = or NUL")
		}
	}
	r.checkHeaders(m.Value.Get("headers").Members)
	return &d
}

func (r *reader) checkHeaders(headers []model.Member) {
	spellings := make(map[string]string, len(headers))
	for _, header := range headers {
		if !isToken(header.Key) {
			r.failKey(header, `write "Name: value", with a name of letters, digits and -`, "this is not a valid name for an HTTP header")
			continue
		}
		lower := strings.ToLower(header.Key)
		if first, seen := spellings[lower]; seen && first != header.Key {
			r.failKey(header, "remove one of them: case does not count in a header's name", "the header %q repeats %q", header.Key, first)
		}
		spellings[lower] = header.Key
		if strings.ContainsAny(header.Value.Text, "\r\n\x00") {
			r.fail(header.Value, "write it on one line, or as a block with >-", "the value of the header %q holds a line end or NUL", header.Key)
		}
	}
}

// isToken follows RFC 9110, section 5.6.2.
func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
