package yamldoc

import (
	"errors"

	"go.yaml.in/yaml/v4"

	"github.com/skmcp/skmcp/model"
)

// A measurer checks the limits as if aliases were expanded, without expanding them.
type measurer struct {
	file string
	// bytes is the size of the file with the aliases seen so far expanded.
	bytes int
	// anchors has each anchored node that has been measured to its end.
	anchors map[*yaml.Node]extent
}

type extent struct{ bytes, depth int }

// punctuation is what a node takes besides its text, as in ": " or ", ".
const punctuation = 2

func (m *measurer) measure(n *yaml.Node, above int) (extent, error) {
	if n.Kind == yaml.AliasNode {
		return m.expand(n, above)
	}
	size := extent{bytes: len(n.Value) + punctuation}
	if n.Kind != yaml.ScalarNode {
		if size.depth = 1; above >= model.MaxDepth {
			return size, tooDeep(at(m.file, n))
		}
	}
	for _, child := range n.Content {
		inner, err := m.measure(child, above+1)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
	}
	if n.Anchor != "" {
		if m.anchors == nil {
			m.anchors = map[*yaml.Node]extent{}
		}
		m.anchors[n] = size
	}
	return size, nil
}

func (m *measurer) expand(alias *yaml.Node, above int) (extent, error) {
	size, ended := m.anchors[alias.Alias]
	m.bytes += size.bytes
	switch {
	case !ended:
		return size, model.Errorf(at(m.file, alias), "this alias stands inside the value that it names").
			WithHint("move the shared part to an anchor of its own")
	case m.bytes > model.MaxYAMLBytes:
		return size, tooLargeExpanded(at(m.file, alias))
	case above+size.depth > model.MaxDepth:
		return size, tooDeep(at(m.file, alias))
	}
	return size, nil
}

// PastLimit reports whether [Load] refused a file for a limit, which no other spelling of it would meet.
func PastLimit(err error) bool {
	d, ok := errors.AsType[model.Diagnostic](err)
	return ok && (d == tooLargeExpanded(d.Position) || d == tooDeep(d.Position))
}

func tooLargeExpanded(where model.Position) model.Diagnostic {
	return model.Errorf(where, "with its aliases expanded the file is larger than the limit of %d MB", model.MaxYAMLBytes>>20).
		WithHint("use fewer aliases of values that hold aliases themselves")
}

func tooDeep(where model.Position) model.Diagnostic {
	return model.Errorf(where, "values are nested deeper than the limit of %d", model.MaxDepth).
		WithHint("look for brackets that are never closed")
}
