package plan

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skmcp/skmcp/model"
)

// judge sets every instance against the policy, whatever the options select:
// a narrowed plan must not look clean where the whole is not.
func (c *comparison) judge() {
	policy := c.options.Policy
	if c.destroy || !policy.LimitsInstances() {
		return
	}
	var agents []Agent
	for _, t := range c.targets {
		agents = append(agents, t.Agent)
	}
	for _, instance := range c.instances {
		c.plan.Violations = append(c.plan.Violations, Judge(policy, instance, agents)...)
		var launched []string
		for _, t := range c.targets {
			if w := c.want(t, instance.Name); w != nil && w.Instance == instance && w.installed() && needsProgram(t, w) {
				launched = append(launched, t.Agent.Name())
			}
		}
		if policy.ForbidLauncher && len(launched) > 0 {
			c.plan.Violations = append(c.plan.Violations, model.Errorf(instance.At, "policy: instance %q needs the launcher for %s, which policy.launcher forbids", instance.Key, strings.Join(launched, ", ")).
				WithHint("use {env} values in a form that each agent can refer to, or narrow the instance's agents"))
		}
	}
}

func needsProgram(t *Target, w *Want) bool {
	_, commands := t.Agent.Reach(w.Entry)
	return slices.ContainsFunc(commands, func(command model.Template) bool { return command.String() == model.Program })
}

// Judge returns the ways in which an instance, with the native keys of the
// given agents, goes beyond the policy's hosts and commands.
func Judge(policy model.Policy, instance *model.Instance, agents []Agent) model.Diagnostics {
	var urls, commands []model.Template
	if instance.Server.Type == model.Stdio {
		commands = append(commands, instance.Server.Command)
	} else {
		urls = append(urls, instance.Server.URL)
	}
	for _, ref := range instance.Server.Refs() {
		if ref.Kind == model.FromCommand {
			commands = append(commands, model.Literal(ref.Argv[0]))
		}
	}
	for _, agent := range agents {
		moreURLs, moreCommands := agent.Reach(instance.Native[agent.Name()])
		urls, commands = append(urls, moreURLs...), append(commands, moreCommands...)
	}
	var found model.Diagnostics
	refuse := func(key string, allowed []string, problem string) {
		violation := model.Errorf(instance.At, "policy: instance %q %s", instance.Key, problem).
			WithHint("policy.%s allows: %s", key, cmp.Or(strings.Join(allowed, ", "), "nothing"))
		if problem != "" && allowed != nil && !slices.Contains(found, violation) {
			found = append(found, violation)
		}
	}
	for _, address := range urls {
		refuse("hosts", policy.Hosts, hostProblem(policy.Hosts, address))
	}
	for _, command := range commands {
		refuse("commands", policy.Commands, commandProblem(policy.Commands, command))
	}
	return found
}

// commandProblem wants the very text, so that ./npx does not pass for npx.
func commandProblem(allowed []string, command model.Template) string {
	if command.Private() {
		return "takes its command from a private value, which no list can vouch for"
	}
	text := command.Expand(func(ref *model.Ref) string { return ref.Name })
	if len(command) == 1 && command[0].Ref != nil && !strings.Contains(text, "/") {
		text = "./" + text
	}
	if slices.Contains(allowed, text) {
		return ""
	}
	return "starts " + strconv.Quote(maskCredentials(nil, "", text)) + ", which is not an allowed command"
}

func hostProblem(allowed []string, address model.Template) string {
	const unknown = "\x00"
	scheme, rest, _ := strings.Cut(address.Expand(func(*model.Ref) string { return unknown }), "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	if strings.Contains(scheme+authority, unknown) {
		return "takes its host from a private value, which no list can vouch for"
	}
	// An agent may expand or read these characters in ways that move the host.
	parsed, err := url.Parse(scheme + "://" + authority)
	if err != nil || parsed.Hostname() == "" || strings.ContainsAny(authority, `${}\`) {
		return "has a url whose host cannot be told"
	}
	for _, pattern := range allowed {
		for _, host := range []string{parsed.Hostname(), parsed.Host} {
			host = strings.ToLower(strings.TrimSuffix(host, "."))
			if matched, _ := path.Match(strings.ToLower(pattern), host); matched || strings.EqualFold(pattern, host) {
				return ""
			}
		}
	}
	return "reaches " + parsed.Hostname() + ", which is not an allowed host"
}
