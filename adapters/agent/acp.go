package agent

import "github.com/skmcp/skmcp/model"

// ACPServer returns an item of a session's mcpServers. The server has no references left.
func ACPServer(name string, server *model.Server) model.Value {
	text := func(t model.Template) model.Value { return model.StringValue(t.String()) }
	pairs := func(settings []model.Setting) model.Value {
		list := model.ArrayValue()
		for _, s := range settings {
			list.Items = append(list.Items, model.ObjectValue(pair("name", model.StringValue(s.Name)), pair("value", text(s.Value))))
		}
		return list
	}
	item := model.ObjectValue(pair("name", model.StringValue(name)))
	if server.Type == model.Stdio {
		args := model.ArrayValue(model.ListValue(server.Args, text).Items...) // the protocol requires empty lists too
		return item.With("command", text(server.Command)).With("args", args).With("env", pairs(server.Env))
	}
	return item.With("type", model.StringValue(string(server.Type))).With("url", text(server.URL)).With("headers", pairs(server.Headers))
}
