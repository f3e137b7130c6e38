package provider

import (
	"context"
	"sync"
	"time"
)

// An Offer is a preset as it stands for one caller.
type Offer struct {
	Preset
	// Ready says that the caller has its key, or that its local server answers.
	Ready bool
}

// Offers returns every provider that Suna knows.
func (s Source) Offers(ctx context.Context) ([]Offer, error) {
	r, err := s.resolver()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	offers := make([]Offer, len(presets))
	var probes sync.WaitGroup
	for i, p := range presets {
		c, err := r.choose(name{p.Name, p.Model}.spec())
		offers[i] = Offer{p, err == nil && c.APIKey != ""}
		if offers[i].Ready {
			offers[i].BaseURL, offers[i].Protocol = c.BaseURL, c.Protocol // where that key goes
		}
		if err == nil && p.selfHosted() {
			probes.Go(func() {
				all, _ := s.listings(ctx, c.Model)
				if offers[i].Ready = len(all) > 0; offers[i].Ready {
					offers[i].Model, offers[i].BaseURL = all[0].ID, c.BaseURL
				}
			})
		}
	}
	probes.Wait()
	return offers, nil
}
