package reconcile

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/skmcp/skmcp/adapters/edit"
	"github.com/skmcp/skmcp/adapters/git"
	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/model"
)

// view is a snapshot with each file parsed once. It implements [agent.Files].
type view struct {
	*store.Snapshot
	configs  map[configKey]parsedConfig
	guidance map[*store.File]*edit.Guidance
	// damaged has the files that could not be parsed, so that a large one is refused once.
	damaged map[*store.File]error
	// ignores is set if files that git could not commit are out of sight.
	ignores *ignores
}

type configKey struct {
	file      *store.File
	syntax    model.Syntax
	container string
}

type parsedConfig struct {
	config *edit.Config
	err    error
}

func newView(snapshot *store.Snapshot) *view {
	return &view{Snapshot: snapshot, configs: map[configKey]parsedConfig{}, guidance: map[*store.File]*edit.Guidance{}, damaged: map[*store.File]error{}}
}

// hidden reports whether a file is out of sight.
func (v *view) hidden(file *store.File) bool { return v.ignores != nil && v.ignores.has(file.Path) }

// visible returns the file at a path if it exists and is in sight, or else nil.
func (v *view) visible(path string) *store.File {
	file, err := v.Locate(path)
	if err != nil || !file.Exists || v.hidden(file) {
		return nil
	}
	return file
}

func (v *view) Exists(path string) bool {
	if _, err := v.Locate(path); err != nil {
		return v.Snapshot.Exists(path)
	}
	return v.visible(path) != nil
}

// OwnText says yes for a file that cannot be read, so that it is never hidden.
func (v *view) OwnText(path string) bool {
	file := v.visible(path)
	if file == nil {
		return v.Exists(path)
	}
	guidance, err := v.parseGuidance(file)
	return err != nil || guidance.OwnText
}

func (v *view) FrontMatter(path string) string {
	if file := v.visible(path); file != nil {
		if guidance, err := v.parseGuidance(file); err == nil {
			return guidance.FrontMatter
		}
	}
	return ""
}

func (v *view) Config(path string, syntax model.Syntax, key string) model.Value {
	file := v.visible(path)
	if file == nil {
		return model.Value{}
	}
	parsed := v.keepConfig(configKey{file, syntax, key})
	if parsed.err != nil {
		if key == "" {
			v.damaged[file] = parsed.err
		}
		return model.Value{Kind: model.Object}
	}
	return model.Value{Kind: model.Object, Members: parsed.config.Entries}
}

func (v *view) ObjectAt(path string, keys ...string) model.Value {
	file := v.visible(path)
	if file == nil {
		return model.Value{}
	}
	data, _ := file.Read(model.MaxNativeBytes) // a file that cannot be read looks absent
	return edit.JSONObjectAt(data, keys...)
}

// config parses a file unless that was done. It keeps nothing, so it may run side by side.
func (v *view) config(key configKey) parsedConfig {
	parsed, known := v.configs[key]
	if !known {
		parsed.config, parsed.err = parseConfig(key.file, key.syntax, key.container)
	}
	return parsed
}

func (v *view) keepConfig(key configKey) parsedConfig {
	v.configs[key] = v.config(key)
	return v.configs[key]
}

func parseConfig(file *store.File, syntax model.Syntax, container string) (*edit.Config, error) {
	data, err := file.Read(model.MaxNativeBytes)
	if err != nil {
		return nil, err
	}
	return edit.ParseConfig(file.Name, data, syntax, container)
}

func (v *view) parseGuidance(file *store.File) (*edit.Guidance, error) {
	if guidance := v.guidance[file]; guidance != nil {
		return guidance, nil
	}
	data, err := file.Read(model.MaxNativeBytes)
	if err = cmp.Or(err, v.damaged[file]); err != nil {
		return nil, err
	}
	guidance, err := edit.ParseGuidance(file.Name, data)
	v.guidance[file], v.damaged[file] = guidance, err
	return guidance, err
}

// ignores knows which files git could not commit. Outside a repository none is ignored.
type ignores struct {
	ask   func(git.Repository, []string) (map[string]bool, error)
	known map[string]bool
	// err is the first failure to ask git.
	err error
}

func newIgnores(ctx context.Context) *ignores {
	return &ignores{known: map[string]bool{}, ask: func(r git.Repository, paths []string) (map[string]bool, error) { return r.Ignored(ctx, paths) }}
}

func (i *ignores) has(path string) bool {
	i.learn([]string{path})
	return i.known[path]
}

// learn asks git about many paths at once.
func (i *ignores) learn(paths []string) {
	var unknown []string
	for _, path := range paths {
		if _, known := i.known[path]; !known {
			i.known[path], unknown = false, append(unknown, path)
		}
	}
	for repository, paths := range byRepository(unknown) {
		ignored, err := i.ask(repository, paths)
		if i.err == nil {
			i.err = err
		}
		for path := range ignored {
			i.known[path] = true
		}
	}
}

// byRepository groups paths by the work tree that holds them, and leaves out those in none.
func byRepository(paths []string) map[git.Repository][]string {
	groups := map[git.Repository][]string{}
	for _, path := range paths {
		if repository, found := git.Containing(filepath.Dir(path)); found {
			groups[repository] = append(groups[repository], path)
		}
	}
	return groups
}
