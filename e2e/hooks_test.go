package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"suna/internal/testenv"
)

func TestTheDocumentedHooksFormatAndCheckAnEdit(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "jq")
	testenv.Need(t, "gofmt")
	page, err := os.ReadFile("../docs/hooks.md")
	check(t, err)
	w := newWorld(t)
	w.write(w.data.Config(), regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(page), -1)[1][1])
	w.write("go.mod", "module example\n")
	w.says(calls("writefile", `{"path":"a b.go","content":"package a\nvar   x = missing\n"}`), text("done"))
	w.suna("run", "--guard", "auto", "go")
	contains(t, w.read("a b.go"), "var x = missing")
	contains(t, w.lastRequest().Last().Text, "undefined: missing")
}

func TestHooksAnnounceAQuestionAndACancelledRun(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "sh")
	w := newWorld(t)
	w.write(w.data.Config(), "[[hooks]]\nevent = 'needs_input'\ncommand = 'cat > asked'\n[[hooks]]\nevent = 'run_end'\ncommand = 'cat > ended'\n")
	w.says(calls("askuser", `{"question":"Which colour?"}`))
	w.suna("run", "--detach", "go")
	w.await("the question's hook", func() bool { return strings.Contains(w.read("asked"), "Which colour?") })
	w.suna("sessions", "cancel", "latest")
	w.await("the end's hook", func() bool { return strings.Contains(w.read("ended"), `"status":"cancelled"`) })
}
