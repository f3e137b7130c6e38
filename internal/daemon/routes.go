package daemon

import (
	"context"
	"sync"

	"suna/internal/protocol"
)

// routes is the whole protocol.
var routes = sync.OnceValue(func() map[string]func(context.Context, *caller, string) (any, error) {
	byMethod := map[string]func(context.Context, *caller, string) (any, error){}
	for _, r := range []route{
		handle(protocol.Hello, (*caller).hello),
		handle(protocol.Status, (*caller).status),
		handle(protocol.Stop, (*caller).stopDaemon),

		handle(protocol.Submit, (*caller).submit),
		handle(protocol.Events, (*caller).events),
		handle(protocol.Log, (*caller).log),
		handle(protocol.Respond, (*caller).respond),
		handle(protocol.Withdraw, (*caller).withdraw),
		handle(protocol.Cancel, (*caller).cancel),
		handle(protocol.Configure, (*caller).configure),
		handle(protocol.Sessions, (*caller).sessions),
		handle(protocol.Export, (*caller).export),
		handle(protocol.Delete, (*caller).delete),
		handle(protocol.Turns, (*caller).turns),
		handle(protocol.Fork, (*caller).fork),
		handle(protocol.SetGoal, (*caller).setGoal),
		handle(protocol.Breakdown, (*caller).breakdown),
		handle(protocol.Restore, (*caller).restore),
		handle(protocol.Diff, (*caller).diff),

		handle(protocol.Prompts, (*caller).prompts),
		handle(protocol.Files, (*caller).files),
		handle(protocol.Search, (*caller).search),
		handle(protocol.UsageReport, (*caller).usage),

		handle(protocol.Memories, (*caller).memories),
		handle(protocol.Remember, (*caller).remember),
		handle(protocol.Forget, (*caller).forget),

		handle(protocol.Triggers, (*caller).listTriggers),
		handle(protocol.AddTrigger, (*caller).addTrigger),
		handle(protocol.RemoveTrigger, (*caller).removeTrigger),
		handle(protocol.FireTrigger, (*caller).fireTrigger),

		handle(protocol.Agents, (*caller).agents),
		handle(protocol.AddAgent, (*caller).addAgent),
		handle(protocol.RemoveAgent, (*caller).removeAgent),
		handle(protocol.Extensions, (*caller).extensions),
		handle(protocol.SetTrust, (*caller).setTrust),

		handle(protocol.Preview, (*caller).overview),
		handle(protocol.GuardCheck, (*caller).guardCheck),
		handle(protocol.SetConfig, (*caller).setConfig),
		handle(protocol.Doctor, (*caller).doctor),
		handle(protocol.Models, withModels(listModels)),
		handle(protocol.WarmModel, (*caller).warmModel),
		handle(protocol.Presets, withModels(listPresets)),
		handle(protocol.ServerModels, withModels(serverModels)),
		handle(protocol.VerifyModel, withModels(verifyModel)),
		handle(protocol.AddModel, withModels(addModel)),
		handle(protocol.DefaultModel, withModels(defaultModel)),
		handle(protocol.RemoveModel, withModels(removeModel)),

		handle(protocol.MCPServers, (*caller).mcpServers),
		handle(protocol.MCPAdd, (*caller).addServer),
		handle(protocol.MCPRemove, (*caller).removeServer),
		handle(protocol.MCPControl, (*caller).controlServer),
		handle(protocol.MCPCall, (*caller).callServer),
		handle(protocol.MCPLogin, (*caller).loginServer),
		handle(protocol.MCPWatch, (*caller).watchDesk),
		handle(protocol.MCPAnswer, (*caller).answerDesk),
	} {
		byMethod[r.method] = r.serve
	}
	return byMethod
})
