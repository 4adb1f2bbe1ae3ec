package reconcile

import (
	"context"
	"errors"
	"sync"

	"github.com/skmcp/skmcp/adapters/agent"
	"github.com/skmcp/skmcp/adapters/source"
	"github.com/skmcp/skmcp/adapters/store"
	"github.com/skmcp/skmcp/model"
)

// Offer is a preset that one of the manifest's sources offers.
type Offer struct {
	// Name is source/group/name.
	Name       string
	Definition model.Definition
}

// Presets lists what the named sources offer, or all of them: git sources at
// their pinned commit. A source that fails does not hide the others.
func (p *Project) Presets(ctx context.Context, sources []string) ([]Offer, model.Diagnostics, error) {
	s, err := p.readValidSheet(p.snapshot())
	if err != nil {
		return nil, nil, err
	}
	chosen := s.manifest.Sources
	if len(sources) > 0 {
		chosen = nil
	}
	for _, name := range sources {
		from, declared := s.manifest.Source(name)
		if !declared {
			return nil, nil, s.noSource(name)
		}
		chosen = append(chosen, from)
	}
	catalogs, problems := make([]*source.Catalog, len(chosen)), make([]error, len(chosen))
	var fetching sync.WaitGroup
	for i, from := range chosen {
		if from.Path != "" {
			catalogs[i], problems[i] = s.folder(from)
		} else {
			fetching.Go(func() { catalogs[i], problems[i] = s.catalog(ctx, from, false) })
		}
	}
	fetching.Wait()
	var offers []Offer
	var warnings model.Diagnostics
	for i, catalog := range catalogs {
		if catalog == nil {
			continue
		}
		warnings = append(warnings, catalog.Warnings...)
		for _, preset := range catalog.Presets {
			offers = append(offers, Offer{chosen[i].Name + "/" + preset.Path(), preset.Definition})
		}
	}
	return offers, warnings, errors.Join(problems...)
}

// ManifestSchema returns the JSON Schema of a manifest.
func ManifestSchema() []byte { return store.ManifestSchema(agent.Names()) }

// PresetsSchema returns the JSON Schema of an mcp.yml.
func PresetsSchema() []byte { return store.PresetsSchema() }
