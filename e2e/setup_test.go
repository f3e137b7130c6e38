package e2e

import (
	"testing"

	"suna/internal/config"
	"suna/internal/protocol"
)

// These are the calls of the TUI's first-run pages, which have no command.
func TestSettingUpOverTheProtocol(t *testing.T) {
	w := newWorld(t)
	w.model.Models = []string{"small", "large"}
	w.setenv("SUNA_MODEL=", "SUNA_BASE_URL=", "SUNA_API_KEY=")
	c := w.connect()

	spec := protocol.ModelSpec{Model: config.Model{Provider: "lab", BaseURL: w.url + "/v1", ContextWindow: 9000}, Key: "dummy"}
	offered := invoke(w, c, protocol.ServerModels, spec)
	spec.Model.Model = offered[1].Name
	added := invoke(w, c, protocol.AddModel, protocol.AddModelParams{ModelSpec: spec})

	edited := protocol.ModelSpec{Model: *added.Saved}
	edited.Provider, edited.ContextWindow = "work", 0
	invoke(w, c, protocol.AddModel, protocol.AddModelParams{ModelSpec: edited, Replaces: added.Ref})
	invoke(w, c, protocol.SetConfig, protocol.Setting{Key: []string{"guard", "mode"}, Value: "auto"})

	models := invoke(w, c, protocol.Models, protocol.None{})
	if m := models[0]; len(models) != 1 || m.Ref != "work/large" || !m.Active || m.ContextWindow != 0 || m.KeyFrom != "credentials.toml" {
		t.Errorf("got %+v", models)
	}
	if got := invoke(w, c, protocol.Preview, protocol.Settings{}).Settings; got.Guard != "auto" || got.Model != "work/large" {
		t.Errorf("got %+v", got)
	}
	if _, err := protocol.SetConfig.Call(t.Context(), c, protocol.Setting{Key: []string{"guard", "mode"}, Value: "yolo"}); protocol.Code(err) != protocol.CodeUsage {
		t.Errorf("got %v", err)
	}
}
