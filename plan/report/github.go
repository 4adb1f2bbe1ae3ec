package report

import (
	"io"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skmcp/skmcp/model"
	"github.com/skmcp/skmcp/plan"
)

// Annotations writes GitHub workflow commands: one on the line of each change, stray, violation and diagnostic.
func Annotations(w io.Writer, r *Report) error {
	var out strings.Builder
	for i := range r.Projects {
		r.Projects[i].annotate(&out)
	}
	out.WriteString(r.Summary() + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func (p *Project) annotate(out *strings.Builder) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	command := func(level string, at model.Position, title string, message ...string) {
		out.WriteString("::" + level + " ")
		if at.File != "" && !filepath.IsAbs(at.File) {
			out.WriteString("file=" + property.Replace(model.Printable(path.Join(p.RepositoryDir, at.File))) + ",")
			if at.Line > 0 {
				out.WriteString("line=" + strconv.Itoa(at.Line) + ",")
			}
		}
		for i := range message {
			message[i] = model.Printable(message[i])
		}
		out.WriteString("title=" + property.Replace(model.Printable(title)) + "::" + data.Replace(strings.TrimSpace(strings.Join(message, "\n"))) + "\n")
	}
	diagnostics := func(all model.Diagnostics) {
		for _, d := range all {
			command(string(d.Severity), d.Position, "skmcp", d.Message, d.Hint)
		}
	}
	diagnostics(p.Errors)
	diagnostics(p.Warnings)
	if p.Plan == nil {
		return
	}
	diagnostics(p.Plan.Violations)
	for i := range p.Plan.Changes {
		c := &p.Plan.Changes[i]
		level := "warning"
		if c.Reason == plan.Drift || c.Reason == plan.Missing || c.Action == plan.Conflict {
			level = "error"
		}
		message := []string{strings.TrimSuffix(string(c.Action)+" "+c.Instance+" for "+c.Agent+": "+why(c), ": ")}
		for _, l := range fieldLines(c.Fields) {
			message = append(message, string(l.mark)+" "+l.text)
		}
		command(level, model.Position{File: c.File, Line: c.Line}, "skmcp: "+c.Instance, message...)
	}
	for _, s := range p.Plan.Strays {
		if s.Drift {
			command("error", model.Position{File: s.File, Line: s.Line}, "skmcp: "+s.Name, s.Name+" "+strayWords(s)+", which the policy counts as drift")
		}
	}
	for _, l := range noteLines("Note", p.Plan.Notes) {
		out.WriteString(l.text + "\n")
	}
	if len(p.Skipped) > 0 {
		command("notice", model.Position{}, "skmcp", "Skipped, since git ignores them: "+strings.Join(p.Skipped, ", "))
	}
}
