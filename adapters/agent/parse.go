package agent

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/skmcp/skmcp/model"
)

// Lift reads an entry back: as a server, and the further keys that no
// definition can produce. Rendering the one and laying the other over it gives
// the entry's meaning again; where it cannot, the error says why.
func (a *Agent) Lift(entry model.Value) (server model.Server, native model.Value, err error) {
	if entry.Kind != model.Object {
		return server, native, errors.New("it is not an object")
	}
	if m, repeated := entry.Repeated(); repeated {
		return server, native, errors.New("it has the key " + strconv.Quote(m.Key) + " twice")
	}
	p := parser{spelling: &a.spelling}
	server = a.parse(&p, a.Meaning(entry))
	switch {
	case !entry.Has("command") && len(server.URL) == 0 && !entry.Has("url"):
		return server, native, errors.New("it has neither a command nor a url")
	case server.Type == model.Stdio && len(server.Command) > 0:
	case (server.Type == model.HTTP || server.Type == model.SSE) && len(server.URL) > 0:
	default:
		return server, native, errors.New("its type, command or url is not in a shape that " + a.name + " reads")
	}
	native, faithful := a.Remainder(entry, &server)
	if !faithful && server.OAuth != nil {
		server.OAuth = nil // settings that only this agent can say stay its own
		native, faithful = a.Remainder(entry, &server)
	}
	if !faithful {
		return server, native, errors.New("it is not in a shape that " + a.name + " reads")
	}
	return server, native, nil
}

// Remainder returns the keys that an entry has beyond the rendering of server,
// and whether the two together mean what the entry does.
func (a *Agent) Remainder(entry model.Value, server *model.Server) (native model.Value, faithful bool) {
	rendering := a.Render(server)
	meaning, rendered := a.Meaning(entry), a.Meaning(rendering.Entry)
	native = beyond(meaning, rendered)
	return native, rendering.Unfit == "" && rendering.Skip == "" && a.Meaning(rendering.Entry.Overlay(native)).Equal(meaning)
}

// beyond returns the keys of v that base lacks, at any depth.
func beyond(v, base model.Value) model.Value {
	var members []model.Member
	for _, m := range v.Members {
		if inBase := base.Get(m.Key); inBase.Kind != model.Absent {
			m.Value = beyond(m.Value, inBase)
		}
		members = append(members, m)
	}
	return object(members...)
}

// parser reads values of the expected kind, and passes over any other.
type parser struct{ spelling *spelling }

func (p *parser) text(v model.Value) model.Template {
	if v.Kind != model.String {
		return nil
	}
	return p.spelling.read(v.Text)
}

// oauth reads text in the OAuth settings, where few agents expand references.
func (p *parser) oauth() *parser {
	if p.spelling.inOAuth {
		return p
	}
	return &parser{&spelling{}}
}

func (p *parser) list(v model.Value) []model.Template {
	var templates []model.Template
	for _, item := range v.Items {
		templates = append(templates, p.text(item))
	}
	return templates
}

func (p *parser) words(v model.Value) []model.Template {
	return p.list(model.StringsValue(strings.Fields(v.Text)))
}

func (p *parser) settings(v model.Value) []model.Setting {
	var settings []model.Setting
	for _, m := range v.SortedMembers() {
		if m.Value.Kind == model.String {
			settings = append(settings, model.Setting{Name: m.Key, Value: p.text(m.Value)})
		}
	}
	return settings
}

// common reads what [renderer.common] writes, with the OAuth settings of a remote server.
func (p *parser) common(entry model.Value, oauth model.Client) model.Server {
	server := model.Server{Type: model.Transport(entry.Get("type").Text)}
	if server.Type == model.Stdio {
		server.Command, server.Args, server.Env = p.text(entry.Get("command")), p.list(entry.Get("args")), p.settings(entry.Get("env"))
		return server
	}
	server.URL, server.Headers, server.OAuth = p.text(entry.Get("url")), p.settings(entry.Get("headers")), unlessEmpty(oauth)
	return server
}

// withCwd adds the entry's cwd to a stdio server.
func (p *parser) withCwd(server model.Server, entry model.Value) model.Server {
	if server.Type == model.Stdio {
		server.Cwd = p.text(entry.Get("cwd"))
	}
	return server
}

func unlessEmpty(c model.Client) *model.Client {
	if len(c.ID) == 0 && c.CallbackPort == 0 && len(c.Scopes) == 0 {
		return nil
	}
	return &c
}

func port(v model.Value) int {
	n, err := strconv.ParseUint(v.Text, 10, 16)
	if err != nil || v.Kind != model.Number {
		return 0
	}
	return int(n)
}

// duration reads a number of units ("ms" or "s"); 0 unless it is whole milliseconds.
func duration(v model.Value, unit string) time.Duration {
	d, err := time.ParseDuration(v.Text + unit)
	if err != nil || v.Kind != model.Number || d < 0 || d%time.Millisecond != 0 {
		return 0
	}
	return d
}
