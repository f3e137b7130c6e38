package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"suna/internal/agent"
	"suna/internal/config"
	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/protocol"
	"suna/internal/provider"
	"suna/internal/store"
)

// offered returns the operator's models, with the member's default marked active.
func (c *caller) offered(cfg *config.Config) ([]provider.Choice, error) {
	choices, err := c.source(cfg).List()
	if err != nil {
		return nil, operatorsFault(err)
	}
	choices = slices.DeleteFunc(choices, func(c provider.Choice) bool { return c.NeedsKey() != nil })
	if slices.ContainsFunc(choices, func(choice provider.Choice) bool { return choice.Ref() == cfg.MemberModel }) {
		for i := range choices {
			choices[i].Active = choices[i].Ref() == cfg.MemberModel
		}
	}
	return choices, nil
}

// resolve returns the model that a name means. A tenant gets only those on offer:
// any other name would spend the operator's key, or reach a port of the server's host.
func (c *caller) resolve(cfg *config.Config, ref string) (llm.Model, error) {
	if c.tenant == nil {
		return c.source(cfg).Resolve(ref)
	}
	choices, err := c.offered(cfg)
	if err != nil {
		return llm.Model{}, err
	}
	var refs []string
	ref = strings.TrimSpace(ref)
	for _, choice := range choices {
		if refs = append(refs, choice.Ref()); ref == "" && choice.Active || strings.EqualFold(ref, choice.Ref()) || strings.EqualFold(ref, choice.Name) {
			return choice.Model, nil
		}
	}
	return llm.Model{}, errors.New(i18n.English("this server has no model %s; it offers: %s", ref, strings.Join(refs, ", ")))
}

// tenantView leaves out where a model is and how it is reached.
func tenantView(m llm.Model, active bool) protocol.ModelInfo {
	return protocol.ModelInfo{Ref: m.Ref(), Active: active, Source: "server", KeyFrom: "the server", Model: llm.Model{Provider: m.Provider, Name: m.Name, Protocol: m.Protocol,
		ContextWindow: m.ContextWindow, MaxOutput: m.MaxOutput, Images: m.Images, Strengths: m.Strengths, Price: m.Price}}
}

func (c *caller) listOffered(context.Context, protocol.None) ([]protocol.ModelInfo, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return nil, err
	}
	choices, err := c.offered(cfg)
	infos := []protocol.ModelInfo{}
	for _, choice := range choices {
		infos = append(infos, tenantView(choice.Model, choice.Active))
	}
	return infos, err
}

func (c *caller) preferOffered(_ context.Context, p protocol.ModelRef) (protocol.ModelInfo, error) {
	cfg, err := c.loadConfig()
	if err != nil {
		return protocol.ModelInfo{}, err
	}
	model, err := c.resolve(cfg, p.Ref)
	if err != nil {
		return protocol.ModelInfo{}, protocol.Usage(err)
	}
	return tenantView(model, true), c.store.Prefer(store.Preference{Kind: preferModel, Value: model.Ref()})
}

// A meteredClient holds every request of a tenant to the account's budget, those
// for reviews, summaries and subtasks too.
type meteredClient struct {
	llm.Client
	tenant *tenancy
	model  llm.Model
}

func (c *caller) metered(client llm.Client, model llm.Model) llm.Client {
	if c.tenant == nil {
		return client
	}
	return meteredClient{client, c.tenant, model}
}

func (m meteredClient) Reply(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	account, err := m.tenant.leased.Node.Allowance(m.tenant.leased.Owner)
	switch budget := account.Budget; {
	case err != nil:
		return llm.Reply{}, err
	case budget.Cost != nil && m.model.Price == nil:
		return llm.Reply{}, agent.LimitError(i18n.English("stopped: the account has a budget in dollars, and the operator has set no price for %s", m.model.Ref()))
	case budget.Cost != nil && account.Spent.Cost >= *budget.Cost, budget.Tokens != nil && account.Spent.Tokens >= *budget.Tokens:
		return llm.Reply{}, agent.LimitError(i18n.English("stopped: the account %s has used up its budget for this month", account.Name))
	}
	reply, err := m.Client.Reply(ctx, req, emit)
	m.tenant.Asked(reply.Usage, err)
	return reply, err
}

// tenantDoctor tells a member what is left to spend.
func (c *caller) tenantDoctor(context.Context, protocol.DoctorParams) ([]protocol.Finding, error) {
	account, err := c.tenant.leased.Node.Account(c.store.Account)
	if err != nil {
		return nil, err
	}
	findings := []protocol.Finding{}
	budget := func(used bool, spent, limit string) {
		finding := protocol.Finding{Check: i18n.English("budget"), Level: "ok", Detail: i18n.English("%s of %s this month", spent, limit)}
		if used {
			finding.Level = "error"
		}
		findings = append(findings, finding)
	}
	if limit := account.Budget.Cost; limit != nil {
		budget(account.Spent.Cost >= *limit, fmt.Sprintf("$%.2f", account.Spent.Cost), fmt.Sprintf("$%.2f", *limit))
	}
	if limit := account.Budget.Tokens; limit != nil {
		budget(account.Spent.Tokens >= *limit, fmt.Sprint(account.Spent.Tokens), fmt.Sprint(*limit, " tokens"))
	}
	return findings, nil
}
