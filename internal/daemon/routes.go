package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"suna/internal/protocol"
)

// routes is the whole protocol. A team server refuses every method that is not
// marked shared or split.
var routes = sync.OnceValue(func() map[string]route {
	byMethod := map[string]route{}
	for _, r := range []route{
		split(protocol.Hello, (*caller).hello, (*caller).tenantHello),
		shared(protocol.Status, (*caller).status),
		handle(protocol.Stop, (*caller).stopDaemon),

		shared(protocol.Submit, (*caller).submit),
		shared(protocol.Events, (*caller).events),
		shared(protocol.Log, (*caller).log),
		shared(protocol.Respond, (*caller).respond),
		shared(protocol.Withdraw, (*caller).withdraw),
		shared(protocol.Cancel, (*caller).cancel),
		shared(protocol.Configure, (*caller).configure),
		shared(protocol.Sessions, (*caller).sessions),
		shared(protocol.Export, (*caller).export),
		shared(protocol.Delete, (*caller).delete),
		shared(protocol.Turns, (*caller).turns),
		shared(protocol.Fork, (*caller).fork),
		shared(protocol.SetGoal, (*caller).setGoal),
		shared(protocol.Breakdown, (*caller).breakdown),
		shared(protocol.Restore, (*caller).restore),
		shared(protocol.Diff, (*caller).diff),

		shared(protocol.Prompts, (*caller).prompts),
		handle(protocol.Files, (*caller).fileNames),
		shared(protocol.Search, (*caller).search),
		shared(protocol.UsageReport, (*caller).usage),

		shared(protocol.Memories, (*caller).memories),
		shared(protocol.Remember, (*caller).remember),
		shared(protocol.Forget, (*caller).forget),

		shared(protocol.Triggers, (*caller).listTriggers),
		shared(protocol.AddTrigger, (*caller).addTrigger),
		shared(protocol.RemoveTrigger, (*caller).removeTrigger),
		shared(protocol.FireTrigger, (*caller).fireTrigger),

		shared(protocol.Sandboxes, (*caller).sandboxes),
		shared(protocol.RemoveSandbox, (*caller).removeSandbox),
		shared(protocol.OpenSandbox, (*caller).openSandbox),
		shared(protocol.SandboxFind, (*caller).sandboxFind),
		shared(protocol.SandboxDescribe, (*caller).sandboxDescribe),
		shared(protocol.SandboxRead, (*caller).sandboxRead),
		shared(protocol.SandboxWrite, (*caller).sandboxWrite),

		shared(protocol.Agents, (*caller).agents),
		split(protocol.AddAgent, (*caller).addAgent, (*caller).addAccountAgent),
		split(protocol.RemoveAgent, (*caller).removeAgent, (*caller).removeAccountAgent),
		shared(protocol.Extensions, (*caller).extensions),
		handle(protocol.SetTrust, (*caller).setTrust),

		shared(protocol.Skills, (*caller).skills),
		shared(protocol.CheckSkill, (*caller).checkSkill),
		shared(protocol.AddSkill, (*caller).addSkill),
		shared(protocol.EnableSkills, (*caller).enableSkills),
		shared(protocol.RemoveSkill, (*caller).removeSkill),
		shared(protocol.BindSkill, (*caller).bindSkill),

		shared(protocol.WarmModel, (*caller).warmModel),
		shared(protocol.Preview, (*caller).overview),
		shared(protocol.GuardCheck, (*caller).guardCheck),
		split(protocol.SetConfig, (*caller).setConfig, (*caller).setPreference),
		split(protocol.Doctor, (*caller).doctor, (*caller).tenantDoctor),
		split(protocol.Models, withModels(listModels), (*caller).listOffered),
		handle(protocol.Presets, withModels(listPresets)),
		handle(protocol.ServerModels, withModels(serverModels)),
		handle(protocol.VerifyModel, withModels(verifyModel)),
		handle(protocol.AddModel, withModels(addModel)),
		split(protocol.DefaultModel, withModels(defaultModel), (*caller).preferOffered),
		handle(protocol.RemoveModel, withModels(removeModel)),

		shared(protocol.MCPServers, (*caller).mcpServers),
		split(protocol.MCPAdd, (*caller).addServer, (*caller).addTenantServer),
		shared(protocol.MCPRemove, (*caller).removeServer),
		shared(protocol.MCPControl, (*caller).controlServer),
		shared(protocol.MCPCall, (*caller).callServer),
		handle(protocol.MCPLogin, (*caller).loginServer),
		shared(protocol.MCPWatch, (*caller).watchDesk),
		shared(protocol.MCPAnswer, (*caller).answerDesk),
	} {
		if _, twice := byMethod[r.method]; twice {
			panic(r.method + " has two routes")
		}
		byMethod[r.method] = r
	}
	return byMethod
})

// Methods lists the protocol's methods, each with whether a team server offers it.
func Methods() map[string]bool {
	offered := map[string]bool{}
	for method, r := range routes() {
		offered[method] = r.tenant != nil
	}
	return offered
}

// A route serves one method, on a personal machine and maybe on a team server.
type route struct {
	method           string
	personal, tenant func(ctx context.Context, c *caller, params string) (any, error)
}

// handle ties a method to the function that serves it on a personal machine,
// which must agree on types.
func handle[P, R any](method protocol.Method[P, R], serve func(*caller, context.Context, P) (R, error)) route {
	return route{method: method.Name, personal: func(ctx context.Context, c *caller, text string) (any, error) {
		var params P
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&params); err != nil && text != "" {
			return nil, protocol.Usage(fmt.Errorf("bad parameters for %s: %w", method.Name, err))
		}
		return serve(c, ctx, params)
	}}
}

// shared is handle for a function that is safe for tenants too: it keeps to the
// caller's store and sandbox, off the host's files, programs and network. It must
// do nothing before it has opened its session, or that may be done on two nodes.
func shared[P, R any](method protocol.Method[P, R], serve func(*caller, context.Context, P) (R, error)) route {
	return split(method, serve, serve)
}

// split is handle with another function for tenants.
func split[P, R any](method protocol.Method[P, R], personal, tenant func(*caller, context.Context, P) (R, error)) route {
	return route{method.Name, handle(method, personal).personal, handle(method, tenant).personal}
}
