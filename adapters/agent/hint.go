package agent

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skmcp/skmcp/model"
)

// Gate says why the agent would not load the scope's servers at all, if anything does.
func (a *Agent) Gate(scope model.Scope, files Files) string {
	if a.gate == nil || scope.Global {
		return ""
	}
	return a.gate(scope, files)
}

// Hints say why an entry that is as it should be may still not work on this machine.
func (a *Agent) Hints(scope model.Scope, files Files, instance *model.Instance, entry model.Value, launched bool) []string {
	var hints []string
	add := func(hint string) {
		if hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	instance.Server.Each(func(field string, t model.Template) {
		if launched {
			field = "env"
		}
		for _, segment := range t {
			switch ref := segment.Ref; {
			case ref == nil || ref.Kind != model.FromEnv:
			case a.spelling.withholds != nil && a.spelling.withholds(field, ref.Name):
				add(fmt.Sprintf("the agent withholds %s from servers: export the value under another name", ref.Name))
			case ref.Default == nil && scope.Env[ref.Name] == "":
				add(ref.Name + " is not set here: export it where the agent starts")
			}
		}
	})
	if a.obstacle != nil {
		add(a.obstacle(scope, files, instance.Name, entry))
	}
	if !scope.Global {
		add(a.globalNamesake(scope, files, instance.Name, entry))
	}
	return hints
}

func (a *Agent) globalNamesake(scope model.Scope, files Files, name string, entry model.Value) string {
	scope.Global = true
	layout := a.Layout(scope, files)
	for _, place := range layout.Places {
		servers := files.Config(place.Path, layout.Syntax, place.Container)
		if place.Nested != "" {
			servers = servers.Get(place.Nested)
		}
		if global := servers.Get(name); global.Kind != model.Absent {
			effect := "the project's entry shadows it here"
			if a.clash != nil {
				effect = a.clash(global, entry)
			}
			return fmt.Sprintf("%s has an entry of the same name: %s", scope.Show(place.Path), effect)
		}
	}
	return ""
}

// mergingClash is for an agent that merges the two entries key by key.
func mergingClash(global, project model.Value, ifTransportsDiffer string) string {
	if global.Has("command") && project.Has("url") || global.Has("url") && project.Has("command") {
		return "the two merge although their transports differ, " + ifTransportsDiffer + "; rename one"
	}
	return "its keys merge into the project's entry"
}

// nearestAbove returns the verdict for the project's folder, or else for the nearest folder above it.
func nearestAbove(root string, verdict func(dir string) string) string {
	for dir := root; ; dir = filepath.Dir(dir) {
		if found := verdict(dir); found != "" || dir == filepath.Dir(dir) {
			return found
		}
	}
}

// switchedOff is the obstacle of an entry whose key has the value that disables it.
func switchedOff(key string, off bool) func(model.Scope, Files, string, model.Value) string {
	return func(_ model.Scope, _ Files, _ string, entry model.Value) string {
		if entry.Get(key).Equal(model.BoolValue(off)) {
			return fmt.Sprintf("the entry is switched off (%s is %t)", key, off)
		}
		return ""
	}
}
