package builtin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"suna/internal/plain"
	"suna/internal/sandbox"
	"suna/internal/tool"
	"suna/internal/tool/textfile"
	"suna/internal/tool/web"
)

const maxPageBytes = 30_000

type httpInput struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

func (s *Set) http() tool.Tool {
	return tool.New(tool.Def[httpInput]{
		Name:        "http",
		Description: "Make an HTTP request. HTML comes back as Markdown.",
		Prepare: func(_ context.Context, env *tool.Env, in httpInput) (tool.Action, error) {
			if policy := env.Machine.Info().Policy; policy != nil && !policy.Network {
				return tool.Action{}, errors.New("the user has turned the network off (sandbox.network = false)")
			}
			request, err := web.NewRequest(in.Method, in.URL, in.Headers, in.Body)
			if err != nil {
				return tool.Action{}, err
			}
			return tool.Action{
				Intent: tool.Intent{Subject: in.subject(request), Effects: []tool.Effect{request.Effect()}},
				Run:    func(ctx context.Context, env *tool.Env) (tool.Output, error) { return s.fetch(ctx, env, request) },
			}, nil
		},
	})
}

// subject is all that would be sent, since that is what a person approves.
func (in httpInput) subject(request *web.Request) string {
	lines := []string{strings.TrimPrefix(request.Method+" ", "GET ") + request.URL.String()}
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		lines = append(lines, name+": "+in.Headers[name])
	}
	if in.Body != "" {
		lines = append(lines, "", in.Body)
	}
	return strings.Join(lines, "\n")
}

func (s *Set) fetch(ctx context.Context, env *tool.Env, request *web.Request) (tool.Output, error) {
	client := web.Client{Declare: env.Session.Declare, Proxy: env.Vars.Proxy}
	if env.Machine.Info().Remote {
		network, ok := env.Machine.(sandbox.Network)
		if !ok {
			return tool.Output{}, errors.New("this remote machine cannot make requests; use a command")
		}
		client.Proxy, client.Lookup, client.Dial = network.Proxy, network.Lookup, network.Dial
	}
	res, err := client.Do(ctx, request)
	if err != nil {
		return tool.Output{}, err
	}
	head := []string{"HTTP " + res.Status}
	if res.URL != request.URL {
		head = append(head, "Redirected to "+res.URL.Redacted())
	}
	// Most headers are noise, unless they are all that was asked for.
	shown := []string{"Content-Type", "Location", "Link", "Retry-After", "Allow", "Www-Authenticate"}
	if request.Method == http.MethodHead || request.Method == http.MethodOptions {
		shown = slices.Sorted(maps.Keys(res.Header))
	}
	for _, name := range shown[:min(len(shown), 50)] {
		if values := res.Header[name]; values != nil {
			head = append(head, name+": "+strings.Join(values, ", "))
		}
	}
	for i, line := range head {
		head[i] = plain.Short(line, 500)
	}
	var notes []string
	text, isText := res.Text(ctx)
	if !isText {
		notes = append(notes, fmt.Sprintf("The body is not text: %s, %s. To download it, use a command.", mediaType(res.Body), size(int64(len(res.Body)))))
	}
	if len(text) > maxPageBytes {
		notes = append(notes, fmt.Sprintf("… this is the start of %s; %s", size(int64(len(text))), s.saved.save(env, text)))
		text = textfile.Clip(text, maxPageBytes)
	}
	if res.Incomplete != nil {
		notes = append(notes, "The body is incomplete: "+res.Incomplete.Error())
	}
	return tool.Output{
		Text:    withNotes(strings.TrimRight(strings.Join(head, "\n")+"\n\n"+text, "\n"), notes...),
		Failed:  res.Code >= http.StatusBadRequest,
		Summary: plain.Short(res.Status, 40) + ", " + size(int64(len(res.Body))),
	}, nil
}
