//go:build unix

package daytonatest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

var controlSpec = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromFile(specFile("api.json")) })

var toolboxSpec = sync.OnceValues(func() (*openapi3.T, error) {
	data, err := os.ReadFile(specFile("toolbox.json"))
	if err != nil {
		return nil, err
	}
	var swagger openapi2.T
	if err := json.Unmarshal(data, &swagger); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&swagger)
})

func specFile(name string) string { return filepath.Join(os.Getenv("SUNA_TEST_DATA"), "daytona", name) }

// checked fails the test at any request or reply that the specification does not allow.
func checked(t testing.TB, load func() (*openapi3.T, error), next http.Handler) http.Handler {
	if os.Getenv("SUNA_TEST_DATA") == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		report := func(err error) {
			if err != nil {
				t.Errorf("%s %s: %.600s", r.Method, r.URL, err)
			}
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client gave up
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		input, err := checkRequest(load, r, body)
		report(err)
		if r.Body = io.NopCloser(bytes.NewReader(body)); err != nil || r.Header.Get("Upgrade") != "" {
			next.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		// The control plane's file describes no errors, and the toolbox sends some with no body.
		input.Options.IncludeResponseStatus, input.Options.ExcludeResponseBody = reply.Code < 400, reply.Body.Len() == 0 && reply.Code >= 400
		report(openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(reply.Body.Bytes())), Options: input.Options,
		}))
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}

func checkRequest(load func() (*openapi3.T, error), r *http.Request, body []byte) (*openapi3filter.RequestValidationInput, error) {
	spec, err := load()
	if err != nil {
		return nil, err
	}
	input := route(spec, r)
	if input == nil {
		return nil, routers.ErrPathNotFound
	}
	// A schema lets unknown names through, but a misspelt one would be ignored.
	operation := input.Route.Operation
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return nil, fmt.Errorf("there is no parameter %s", name)
		}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields) // a form has none
	for name := range fields {
		if operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties[name] == nil {
			return nil, fmt.Errorf("there is no field %s", name)
		}
	}
	return input, openapi3filter.ValidateRequest(r.Context(), input)
}

// route finds a request's operation. The library's routers would first validate
// the whole file, which is not Suna's to mend.
func route(spec *openapi3.T, r *http.Request) *openapi3filter.RequestValidationInput {
	for _, pattern := range spec.Paths.InMatchingOrder() {
		item, params := spec.Paths.Value(pattern), map[string]string{}
		if item.GetOperation(r.Method) != nil && slices.EqualFunc(strings.Split(pattern, "/"), strings.Split(r.URL.Path, "/"), func(want, got string) bool {
			params[strings.Trim(want, "{}")] = got
			return want == got || strings.HasPrefix(want, "{")
		}) {
			return &openapi3filter.RequestValidationInput{
				Request: r, PathParams: params,
				Route:   &routers.Route{Spec: spec, Path: pattern, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)},
				Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
			}
		}
	}
	return nil
}
