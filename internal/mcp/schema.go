package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"suna/internal/llm"
)

const (
	// maxDescription is the longest description that all providers take.
	maxDescription = 1024
	maxNodes       = 500 // of a schema that is offered directly
)

// An object is a JSON Schema, or a table of them, in whatever shape a server sent.
type object = map[string]any

// spec returns the tool as every provider accepts it, or nil if it cannot be put
// that way. One refused schema would fail each request of a session.
func (t *remoteTool) spec() *llm.ToolSpec {
	t.once.Do(func() {
		var root object
		_ = json.Unmarshal(t.Schema, &root) // anything but an object says nothing
		s := simplifier{root: root, budget: maxNodes}
		simple := s.arguments()
		if len(t.Description) <= maxDescription && s.budget >= 0 {
			schema, _ := json.Marshal(simple) // it came from JSON
			t.direct = &llm.ToolSpec{Name: t.Alias, Description: t.Description, Schema: schema}
		}
	})
	return t.direct
}

// A simplifier rewrites a schema with only the keywords that all providers know.
// The result may allow more than the original, which the server still enforces.
type simplifier struct {
	root   object
	inside []string // the references being followed
	budget int      // below 0, the schema is too large or cannot be rewritten
}

// arguments returns the root, which must be a plain object and not a union.
func (s *simplifier) arguments() object {
	root := s.simplify(s.root)
	properties := object{}
	if own, ok := root["properties"].(object); ok {
		properties = own
	}
	alternatives, _ := root["anyOf"].([]any)
	for _, alternative := range alternatives {
		more, _ := alternative.(object)["properties"].(object)
		for name, schema := range more {
			if earlier, ok := properties[name]; ok && digest(earlier) != digest(schema) {
				schema = object{"anyOf": []any{earlier, schema}}
			}
			properties[name] = schema
		}
	}
	for name := range properties {
		if name == "" || len(name) > maxAlias || tame(name) != strings.ReplaceAll(name, ".", "_") {
			s.budget = -1
		}
	}
	simple := object{"type": "object", "properties": properties}
	if required, ok := root["required"]; ok {
		simple["required"] = required
	}
	return simple
}

func (s *simplifier) simplify(value any) object {
	in, _ := value.(object)
	out := object{}
	if s.budget--; s.budget < 0 {
		return out
	}
	if reference, ok := in["$ref"].(string); ok {
		out = s.follow(reference)
	}
	parts, _ := in["allOf"].([]any)
	for _, part := range parts {
		merge(out, s.simplify(part))
	}
	merge(out, s.own(in))
	if out["type"] == "array" && out["items"] == nil {
		out["items"] = object{}
	}
	return out
}

// own simplifies the keywords that do not bring in other schemas whole.
func (s *simplifier) own(in object) object {
	out := object{}
	for _, keyword := range slices.Sorted(maps.Keys(in)) {
		switch value := in[keyword]; keyword {
		case "description":
			keep[string](out, keyword, value)
		case "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			keep[float64](out, keyword, value)
		case "default":
			if value != nil {
				out[keyword] = value
			}
		case "enum":
			if values, _ := value.([]any); len(values) > 0 {
				out[keyword] = values
			}
		case "const":
			out["enum"] = []any{value}
		case "type":
			if names, ok := value.([]any); ok {
				// Leaving an argument out does for null.
				if names = slices.DeleteFunc(slices.Clone(names), func(name any) bool { return name == "null" }); len(names) == 1 {
					value = names[0]
				}
			}
			if name, _ := value.(string); slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name) {
				out[keyword] = name
			}
		case "items":
			out[keyword] = s.simplify(value)
		case "additionalProperties":
			if _, ok := value.(object); ok {
				out[keyword] = s.simplify(value)
			}
		case "anyOf", "oneOf":
			alternatives, _ := value.([]any)
			var simple []any
			for _, alternative := range alternatives {
				simple = append(simple, s.simplify(alternative))
			}
			if simple != nil {
				out["anyOf"] = simple
			}
		case "properties":
			table, _ := value.(object)
			simple, required := object{}, []string(nil)
			wanted, _ := in["required"].([]any)
			for _, name := range slices.Sorted(maps.Keys(table)) {
				if simple[name] = s.simplify(table[name]); slices.Contains(wanted, any(name)) {
					required = append(required, name)
				}
			}
			if out[keyword] = simple; required != nil {
				out["required"] = required
			}
		}
	}
	return out
}

func keep[T any](out object, keyword string, value any) {
	if typed, ok := value.(T); ok {
		out[keyword] = typed
	}
}

// follow returns what a reference leads to. One that leads to itself, or out of
// the schema, allows anything.
func (s *simplifier) follow(reference string) object {
	path, local := strings.CutPrefix(reference, "#/")
	if !local || slices.Contains(s.inside, reference) {
		return object{}
	}
	target := s.root
	for step := range strings.SplitSeq(path, "/") {
		target, _ = target[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)].(object)
	}
	s.inside = append(s.inside, reference)
	defer func() { s.inside = s.inside[:len(s.inside)-1] }()
	return s.simplify(target)
}

// merge adds one simplified schema's demands to another's.
func merge(into, from object) {
	for keyword, value := range from {
		if properties, ok := into[keyword].(object); ok && keyword == "properties" {
			maps.Copy(properties, value.(object))
		} else if required, ok := into[keyword].([]string); ok {
			into[keyword] = slices.Compact(slices.Sorted(slices.Values(append(required, value.([]string)...))))
		} else {
			into[keyword] = value
		}
	}
}
