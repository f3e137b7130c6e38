package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"suna/internal/i18n"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/report"
)

// A terminal puts a run's questions to the person who started it.
type terminal struct {
	lang    i18n.Lang
	in, out *os.File
	lines   chan string // nil until the first question
	asking  int64       // the question on the screen
	stop    context.CancelFunc
}

// openTerminal returns nil unless a person is likely to be watching. Standard
// input may well be a pipe, so it talks to the terminal itself.
func openTerminal(lang i18n.Lang) *terminal {
	if !term.IsTerminal(int(os.Stdin.Fd())) && !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	in, err := os.OpenFile(inName, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	out, err := os.OpenFile(outName, os.O_RDWR, 0)
	if err != nil {
		in.Close()
		return nil
	}
	return &terminal{lang: lang, in: in, out: out, stop: func() {}}
}

func (t *terminal) close() {
	t.stop()
	t.out.Close()
}

// offer asks the first open question. It does not wait, since another client
// may answer first.
func (t *terminal) offer(ctx context.Context, conn protocol.Conn, state protocol.State) {
	if slices.ContainsFunc(state.Questions, func(q protocol.Question) bool { return q.ID == t.asking }) {
		return
	}
	if t.stop(); len(state.Questions) == 0 {
		return
	}
	if t.lines == nil {
		t.lines = make(chan string)
		go func() {
			defer close(t.lines)
			for scanner := bufio.NewScanner(t.in); scanner.Scan(); {
				t.lines <- scanner.Text()
			}
		}()
	}
	q := state.Questions[0]
	t.asking = q.ID
	ctx, t.stop = context.WithCancel(ctx)
	go func() {
		answer, ok := t.ask(ctx, q)
		if answer.Question = q.ID; ok {
			// It fails only if the question is closed, which the events will show.
			_, _ = protocol.Respond.Call(ctx, conn, protocol.AnswerParams{Session: state.ID, Answer: answer})
		}
	}()
}

func (t *terminal) ask(ctx context.Context, q protocol.Question) (protocol.Answer, bool) {
	t.discardTypeAhead()
	fmt.Fprint(t.out, "\n"+plain.Visible(t.describe(q)))
	for {
		fmt.Fprint(t.out, t.hint(q), " ")
		select {
		case <-ctx.Done():
			return protocol.Answer{}, false
		case line, open := <-t.lines:
			if !open {
				return protocol.Answer{Choice: protocol.Refuse}, true
			}
			if answer, ok := parseAnswer(q, strings.TrimSpace(line)); ok {
				return answer, true
			}
		}
	}
}

// discardTypeAhead drops lines typed before the question was on the screen.
func (t *terminal) discardTypeAhead() {
	for {
		select {
		case _, open := <-t.lines:
			if open {
				continue
			}
		case <-time.After(20 * time.Millisecond):
		}
		return
	}
}

func (t *terminal) describe(q protocol.Question) string {
	var lines []string
	if call := q.Call; call != nil {
		lines = append(lines, t.lang.T("Allow %s? (%s)", call.Name, report.Risk(t.lang, call.Risk)), call.Subject, call.Diff)
	}
	lines = append(lines, t.lang.Translate(q.Text), t.lang.TranslateLines(q.Detail))
	if coverage := report.Coverage(t.lang, q.Call); coverage != "" {
		lines = append(lines, t.lang.T("[s] and [a] allow %s", coverage))
	}
	for i, option := range q.Options {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, t.lang.Translate(option)))
	}
	var b strings.Builder
	for _, line := range lines {
		if line != "" {
			b.WriteString(strings.TrimRight(line, "\n") + "\n")
		}
	}
	return b.String()
}

func (t *terminal) hint(q protocol.Question) string {
	if len(q.Choices) == 0 {
		return ">"
	}
	labels := map[protocol.Choice]string{
		protocol.Once:       t.lang.T("[y] yes"),
		protocol.ForSession: t.lang.T("[s] for this session"),
		protocol.Always:     t.lang.T("[a] always"),
		protocol.Refuse:     t.lang.T("[n] no, with a reason if you like"),
	}
	var hints []string
	for _, choice := range q.Choices {
		hints = append(hints, labels[choice])
	}
	return strings.Join(hints, "  ") + ":"
}

func parseAnswer(q protocol.Question, line string) (protocol.Answer, bool) {
	if len(q.Choices) == 0 {
		return protocol.Answer{Text: q.Pick(line)}, line != ""
	}
	word, reason, _ := strings.Cut(line, " ")
	choice := map[string]protocol.Choice{
		"y": protocol.Once, "yes": protocol.Once, "s": protocol.ForSession, "session": protocol.ForSession,
		"a": protocol.Always, "always": protocol.Always, "n": protocol.Refuse, "no": protocol.Refuse,
	}[strings.ToLower(strings.TrimRight(word, ",:"))]
	// "a better way is…" must not be read as "always".
	return protocol.Answer{Choice: choice, Text: reason}, choice == protocol.Refuse || reason == "" && slices.Contains(q.Choices, choice)
}
