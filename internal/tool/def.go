package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"suna/internal/llm"
)

// A Def defines a tool by its input type, a struct. Each field's json tag names
// an argument, which omitempty makes optional. A jsonschema tag describes it,
// and an enum tag lists its values, separated by commas.
type Def[In any] struct {
	Name        string
	Description string
	// Intent says what a call would do. Without it, a call has no effects.
	Intent func(context.Context, *Env, In) (Intent, error)
	Run    func(context.Context, *Env, In) (Output, error)
	// Prepare takes the place of Intent and Run in a tool whose work depends on
	// what it found while working out its intent.
	Prepare func(context.Context, *Env, In) (Action, error)
}

// New makes a tool that refuses missing, mistyped and unknown arguments.
func New[In any](def Def[In]) Tool {
	return defined[In]{def, sync.OnceValue(func() *schema { return schemaOf(reflect.TypeFor[In]()) })}
}

type defined[In any] struct {
	def    Def[In]
	schema func() *schema
}

func (d defined[In]) Spec() llm.ToolSpec {
	encoded, _ := json.Marshal(d.schema()) // it holds nothing but strings
	return llm.ToolSpec{Name: d.def.Name, Description: d.def.Description, Schema: encoded}
}

func (d defined[In]) Prepare(ctx context.Context, env *Env, arguments string) (Action, error) {
	var in In
	if err := d.schema().decode(arguments, &in); err != nil {
		return Action{}, fmt.Errorf("%s was not run: %w", d.def.Name, err)
	}
	if d.def.Prepare != nil {
		return d.def.Prepare(ctx, env, in)
	}
	action := Action{Run: func(ctx context.Context, env *Env) (Output, error) { return d.def.Run(ctx, env, in) }}
	var err error
	if d.def.Intent != nil {
		action.Intent, err = d.def.Intent(ctx, env, in)
	}
	return action, err
}
