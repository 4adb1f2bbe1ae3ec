package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skmcp/skmcp/model"
)

func (r Resolver) variable(ref *model.Ref) (string, error) {
	value, set := r.lookUp(r.Scope.Env, ref.Name)
	switch {
	case value != "" && !unexpanded(ref.Name, value):
		return value, nil
	case ref.Default != nil:
		return *ref.Default, nil
	case set && value == "":
		return "", fmt.Errorf("the variable %s is empty; set it where the agent starts", ref.Name)
	}
	return "", fmt.Errorf("the variable %s is not set; set it where the agent starts", ref.Name)
}

// unexpanded reports whether value is a reference to the variable itself, which
// is what agents forward for one that is unset.
func unexpanded(name, value string) bool {
	return strings.HasSuffix(value, "}") &&
		slices.Contains([]string{"${" + name + "}", "${env:" + name + "}", "{env:" + name + "}"}, value)
}

func (r Resolver) lookUp(env map[string]string, name string) (string, bool) {
	value, set := env[name]
	if !set && r.Scope.OS == "windows" {
		for other, value := range env {
			if strings.EqualFold(other, name) {
				return value, true
			}
		}
	}
	return value, set
}

// environment returns the scope's variables with own laid over them, sorted.
func (r Resolver) environment(own map[string]string) []string {
	env := make([]string, 0, len(r.Scope.Env)+len(own))
	for name, value := range r.Scope.Env {
		if _, replaced := r.lookUp(own, name); !replaced && !unexpanded(name, value) {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}
