package tenant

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
func (m *Member) offered(cfg *config.Config) ([]provider.Choice, error) {
	choices, err := m.Source(cfg).List()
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

// Resolve returns the model that a name means, if it is on offer. Any other name
// would spend the operator's key, or reach a port of the server's host.
func (m *Member) Resolve(cfg *config.Config, ref string) (llm.Model, error) {
	choices, err := m.offered(cfg)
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

// withoutAddress leaves out where a model is and how it is reached.
func withoutAddress(m llm.Model, active bool) protocol.ModelInfo {
	return protocol.ModelInfo{Ref: m.Ref(), Active: active, Source: "server", KeyFrom: "the server", Model: llm.Model{Provider: m.Provider, Name: m.Name, Protocol: m.Protocol,
		ContextWindow: m.ContextWindow, MaxOutput: m.MaxOutput, Images: m.Images, Strengths: m.Strengths, Price: m.Price}}
}

// Models lists those on offer.
func (m *Member) Models() ([]protocol.ModelInfo, error) {
	cfg, err := m.Config("")
	if err != nil {
		return nil, err
	}
	choices, err := m.offered(cfg)
	infos := []protocol.ModelInfo{}
	for _, choice := range choices {
		infos = append(infos, withoutAddress(choice.Model, choice.Active))
	}
	return infos, err
}

// SetDefaultModel saves the model for the member's new sessions.
func (m *Member) SetDefaultModel(ref string) (protocol.ModelInfo, error) {
	cfg, err := m.Config("")
	if err != nil {
		return protocol.ModelInfo{}, err
	}
	model, err := m.Resolve(cfg, ref)
	if err != nil {
		return protocol.ModelInfo{}, protocol.Usage(err)
	}
	return withoutAddress(model, true), m.Store.Prefer(store.Preference{Kind: preferModel, Value: model.Ref()})
}

// A meteredClient holds every request of a tenant to the account's budget, those
// for reviews, summaries and subtasks too.
type meteredClient struct {
	llm.Client
	member *Member
	model  llm.Model
}

// Metered holds a client to the account's budget.
func (m *Member) Metered(client llm.Client, model llm.Model) llm.Client {
	return meteredClient{client, m, model}
}

func (m meteredClient) Reply(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	account, err := m.member.Store.Node.Allowance(m.member.Store.Owner)
	switch budget := account.Budget; {
	case err != nil:
		return llm.Reply{}, err
	case budget.Cost != nil && m.model.Price == nil:
		return llm.Reply{}, agent.LimitError(i18n.English("stopped: the account has a budget in dollars, and the operator has set no price for %s", m.model.Ref()))
	case budget.Cost != nil && account.Spent.Cost >= *budget.Cost, budget.Tokens != nil && account.Spent.Tokens >= *budget.Tokens:
		return llm.Reply{}, agent.LimitError(i18n.English("stopped: the account %s has used up its budget for this month", account.Name))
	}
	reply, err := m.Client.Reply(ctx, req, emit)
	m.member.Asked(reply.Usage, err)
	return reply, err
}

// Budget tells what is left to spend.
func (m *Member) Budget() ([]protocol.Finding, error) {
	account, err := m.Store.Node.Account(m.Store.Account)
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
