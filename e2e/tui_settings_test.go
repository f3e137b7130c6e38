//go:build unix

package e2e

import (
	"fmt"
	"image/color"
	"strings"
	"testing"

	"suna/internal/protocol"
)

// withoutModel makes a world in which the scripted server is known to nobody.
func withoutModel(t *testing.T) *world {
	w := newWorld(t)
	w.env = w.env.Without("SUNA_MODEL", "SUNA_BASE_URL", "SUNA_API_KEY")
	w.model.Models = []string{"small", "large"}
	w.plays(echo)
	return w
}

func withSavedModels(t *testing.T) *world {
	w := withoutModel(t)
	w.write(w.data.Config(), fmt.Sprintf(`active_model = "lab/small"
[[models]]
provider = "lab"
model = "small"
base_url = "%[1]s/v1"
[[models]]
provider = "lab"
model = "large"
base_url = "%[1]s/v1"
price = { input = 1000, output = 2000 }
`, w.url))
	return w
}

func TestTUISwitchesAndManagesModels(t *testing.T) {
	t.Parallel()
	w := withSavedModels(t)
	term := w.tui().send("/model large").sees("Now using lab/large").send("one").sees("re: one", "lab/large · Guard", "$").idle()
	contains(t, w.read(w.data.Config()), `active_model = "lab/large"`)
	term.send("/model").sees("Switch model", "● lab/large").press(up, enter).sees("Now using lab/small").send("two").sees("re: two").idle()
	if got := w.lastRequest().Model; got != "small" {
		t.Errorf("the request went to %s", got)
	}
	term.send("/provider").sees("Endpoint: " + w.url).press("t").sees("lab/small answered").press(esc)
	term.send("/providers").sees("Ctrl+E edit").press("large", ctrl('e')).sees("Check and activate")
	term.press(down, "r", up, up, enter).sees("Saved lab/larger")
	contains(t, w.read(w.data.Config()), "larger", "1000")
	term.send("/providers").sees("Ctrl+X remove").press("larger", ctrl('x')).answer().sees("Nothing matches").press(esc)
	lacks(t, w.read(w.data.Config()), "larger")
	term.send("/doctor").sees("Doctor", "✓")
}

func TestTUIRemembersWhatIsSetButNotFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.plays(echo)
	w.write("sub/file", "")
	term := w.tui().send("/guard nonsense").sees("✗", "readonly").send("/guard Smart").sees("Guard smart")
	term.send("/workspace set nowhere").sees("is not a folder").send("/workspace set sub").sees("Workspace: ", "sub (hard boundary)").send("/exit").exits(0)

	w.tui("--guard", "auto").sees("Guard auto", "sub (hard boundary)").send("/exit").exits(0)
	term = w.tui().sees("Guard smart").send("hello").sees("re: hello").idle()
	if s := report[[]protocol.State](w, "sessions")[0].Settings; s.Boundary() != w.path("sub") || s.Guard != "smart" {
		t.Errorf("the session has %+v", s)
	}
	term.send("/workspace clear").sees("no hard boundary").send("/guard").sees("only reads").press("only reads", enter).sees("Guard: readonly")
	lacks(t, w.tui().sees("Guard readonly").screen(), "hard boundary")
}

func TestTUIFollowsTheTerminalsBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.setenv("COLORFGBG=0;15") // a guess of light, which the emulator's answer corrects
	guessing := w.tuiSized(100, 40).sees("test/scripted")
	w.write(w.data.Config(), "[ui]\ntheme = \"dark\"\n")
	dark := w.tuiSized(100, 40).sees("test/scripted")
	guessing.until("dark colours", func(string) bool { return guessing.cardColor() == dark.cardColor() })
}

// cardColor returns the colour of the welcome card's corner.
func (t *terminal) cardColor() color.Color {
	return look(t, func() color.Color { return t.emulator.CellAt(1, 1).Style.Fg })
}

func TestTUIConfigPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.tuiSized(100, 40).send("/config").sees("Settings", "Models", "Theme", "Guard", "Workspace")
	dark := term.cardColor()
	term.press(down, enter).sees("light background").press("light", enter).sees("Settings", "light ·")
	term.until("other colours", func(string) bool { return term.cardColor() != dark })
	term.press(down, enter).sees("中文").press("zh", enter).sees("设置", "主题").press(esc).sees("想做什么")
	w.await("the saved settings", func() bool {
		return strings.Contains(w.read(w.data.Config()), `"zh"`) && strings.Contains(w.read(w.data.Config()), `"light"`)
	})
	w.tui().sees("会话: 新会话")
}
