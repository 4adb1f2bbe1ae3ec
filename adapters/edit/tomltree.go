package edit

import (
	"iter"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// tomlDocument is a TOML file both as a list of statements and as a tree.
type tomlDocument struct {
	src        []byte // less any byte order mark
	statements []tomlStatement
	root       *tomlNode
}

// tomlStatement is the range of a key with its value, or of the key in a header.
type tomlStatement struct {
	start, end int
	header     bool
}

// tomlForm is how a node is written.
type tomlForm uint8

const (
	tomlImplied    tomlForm = iota // a table named only in the headers of tables below it
	tomlHeaded                     // a table under a header of its own
	tomlDotted                     // a table made by dotted keys
	tomlTableArray                 // [[tables]], which are its children
	tomlValue                      // whatever follows an "="
)

type tomlNode struct {
	key   string
	form  tomlForm
	line  int32
	depth int
	// keyParts is how many parts of a dotted key lead to this node.
	keyParts int
	// own is the statement that defines the node (the last, for dotted keys), or -1.
	// first and last are the statements that name it.
	own, first, last int
	value            model.Value

	eldest, youngest, sibling *tomlNode
	count                     int
	index                     map[string]*tomlNode // only for many children
}

func (n *tomlNode) children() iter.Seq[*tomlNode] {
	return func(yield func(*tomlNode) bool) {
		for child := n.eldest; child != nil && yield(child); {
			child = child.sibling
		}
	}
}

func (n *tomlNode) child(key string) *tomlNode {
	if n.index != nil {
		return n.index[key]
	}
	for child := range n.children() {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *tomlNode) adopt(child *tomlNode) {
	const mostSearched = 16
	if n.count++; n.eldest == nil {
		n.eldest = child
	} else {
		n.youngest.sibling = child
	}
	n.youngest = child
	if n.index != nil {
		n.index[child.key] = child
	} else if n.count > mostSearched {
		n.index = map[string]*tomlNode{}
		for child := range n.children() {
			n.index[child.key] = child
		}
	}
}

// meaning returns the node as a value.
func (n *tomlNode) meaning() model.Value {
	switch n.form {
	case tomlValue:
		return n.value
	case tomlTableArray:
		v := model.Value{Kind: model.Array, Line: n.line, Items: make([]model.Value, 0, n.count)}
		for child := range n.children() {
			v.Items = append(v.Items, child.meaning())
		}
		return v
	default:
		return n.without("\xff") // no key is spelt so
	}
}

// without returns a table as a value, less one key.
func (n *tomlNode) without(key string) model.Value {
	v := model.Value{Kind: model.Object, Line: n.line, Members: make([]model.Member, 0, n.count)}
	for child := range n.children() {
		if child.key != key {
			v.Members = append(v.Members, model.Member{Key: child.key, Line: child.line, Value: child.meaning()})
		}
	}
	return v
}

// isTOMLSpace reports whether white space is TOML's, which has no CR on its own.
func isTOMLSpace(space string) bool {
	return strings.Count(space, "\r") == strings.Count(space, "\r\n")
}
