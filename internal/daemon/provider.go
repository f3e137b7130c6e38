package daemon

import (
	"context"
	"errors"

	"suna/internal/config"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/provider"
)

// resolve returns the model that a name means to the caller.
func (c *caller) resolve(cfg *config.Config, ref string) (llm.Model, error) {
	if c.tenant != nil {
		return c.tenant.Resolve(cfg, ref)
	}
	return c.source(cfg).Resolve(ref)
}

func (c *caller) metered(client llm.Client, model llm.Model) llm.Client {
	if c.tenant != nil {
		return c.tenant.Metered(client, model)
	}
	return client
}

// withModels makes a method out of a function of the caller's models.
func withModels[P, R any](serve func(context.Context, provider.Source, P) (R, error)) func(*caller, context.Context, P) (R, error) {
	return func(c *caller, ctx context.Context, params P) (result R, err error) {
		cfg, err := c.loadConfig()
		if err != nil {
			return result, err
		}
		if result, err = serve(ctx, c.source(cfg), params); errors.Is(err, provider.ErrNoModel) {
			err = &protocol.Error{Code: protocol.CodeNoModel, Err: err}
		}
		return result, err
	}
}

func listModels(_ context.Context, s provider.Source, _ protocol.None) ([]protocol.ModelInfo, error) {
	choices, err := s.List()
	infos := []protocol.ModelInfo{}
	for _, c := range choices {
		infos = append(infos, modelInfo(c))
	}
	return infos, err
}

func listPresets(ctx context.Context, s provider.Source, _ protocol.None) (presets []protocol.Preset, err error) {
	offers, err := s.Offers(ctx)
	for _, o := range offers {
		presets = append(presets, protocol.Preset{Provider: o.Name, Label: o.Label, Protocol: o.Protocol, BaseURL: o.BaseURL,
			Model: o.Model, KeyVar: o.KeyVar, Ready: o.Ready})
	}
	return presets, err
}

func serverModels(ctx context.Context, s provider.Source, spec protocol.ModelSpec) ([]llm.Model, error) {
	return s.ServerModels(ctx, provider.Spec(spec))
}

func verifyModel(ctx context.Context, s provider.Source, spec protocol.ModelSpec) (protocol.Verification, error) {
	v, err := s.Verify(ctx, provider.Spec(spec))
	return protocol.Verification{Model: v.Model, Reply: v.Reply, Millis: v.Took.Milliseconds()}, err
}

func addModel(ctx context.Context, s provider.Source, p protocol.AddModelParams) (protocol.ModelInfo, error) {
	c, err := s.Add(ctx, provider.Spec(p.ModelSpec), p.Replaces, p.Activate)
	return modelInfo(c), err
}

func defaultModel(ctx context.Context, s provider.Source, p protocol.ModelRef) (protocol.ModelInfo, error) {
	c, err := s.SetDefault(ctx, p.Ref)
	return modelInfo(c), err
}

func removeModel(_ context.Context, s provider.Source, p protocol.ModelRef) (protocol.None, error) {
	return protocol.None{}, s.Remove(p.Ref)
}

func modelInfo(c provider.Choice) protocol.ModelInfo {
	info := protocol.ModelInfo{Ref: c.Ref(), Model: c.Model, Active: c.Active, Source: "environment", KeyFrom: c.KeyFrom, Saved: c.Saved}
	if c.Saved != nil {
		info.Source = "config"
	}
	return info
}

func (c *caller) warmModel(ctx context.Context, p protocol.ModelRef) (protocol.None, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.None{}, err
	}
	model, err := c.resolve(cfg, p.Ref)
	if err == nil {
		c.source(cfg).Warm(ctx, model)
	}
	return protocol.None{}, protocol.Usage(err)
}
