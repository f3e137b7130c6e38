// Package protocol defines, once, what clients and the daemon say to each other:
// JSON-RPC 2.0 methods, and the events that make up a session.
package protocol

import (
	"context"
	"errors"

	"suna/internal/config"
)

// A Method is a JSON-RPC method with parameters P and result R.
type Method[P, R any] struct{ Name string }

// A Conn carries calls to the daemon.
type Conn interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Call invokes the method.
func (m Method[P, R]) Call(ctx context.Context, conn Conn, params P) (R, error) {
	var result R
	err := conn.Call(ctx, m.Name, params, &result)
	return result, err
}

// None is the parameters or result of a method that has none.
type None struct{}

// The methods about the daemon itself.
var (
	// Hello must be the first call on a connection.
	Hello  = Method[Caller, Daemon]{"hello"}
	Status = Method[None, Daemon]{"daemon.status"}
	Stop   = Method[StopParams, Stopped]{"daemon.stop"}
)

// A Caller is a client's circumstances, which hold for all its calls.
type Caller struct {
	Dir    string     `json:"dir"`
	Env    config.Env `json:"env,omitempty"`
	Config string     `json:"config,omitempty"` // another settings file
	Trust  bool       `json:"trust,omitempty"`  // accept the folder's own extensions
	// Servers are MCP servers that the client brings, as an editor does.
	Servers map[string]config.MCPServer `json:"mcp_servers,omitempty"`
}

// Daemon describes a running daemon.
type Daemon struct {
	Version string `json:"version"`
	// Built orders builds: the time of the program file, in Unix seconds.
	Built   int64 `json:"built"`
	PID     int   `json:"pid"`
	Runs    int   `json:"runs"`
	Clients int   `json:"clients"`
	// A team server says who the caller is, counts only theirs, and has no Built or PID.
	Account string `json:"account,omitempty"`
	User    string `json:"user,omitempty"`
}

// StopParams are the parameters of Stop.
type StopParams struct {
	// IfIdle leaves a daemon alone that has a run or another client.
	IfIdle bool `json:"if_idle,omitempty"`
}

// Stopped is the result of Stop.
type Stopped struct {
	Stopping bool `json:"stopping"`
}

// The JSON-RPC error codes of Suna's own.
const (
	CodeFailed  = 1
	CodeUsage   = 2 // the request or the configuration is wrong
	CodeNoModel = 3 // no model is configured
)

// An Error is a failure with one of those codes.
type Error struct {
	Code int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Usage marks an error, if there is one, as the caller's mistake.
func Usage(err error) error {
	if err == nil || Code(err) != CodeFailed {
		return err
	}
	return &Error{CodeUsage, err}
}

// Code returns an error's code.
func Code(err error) int {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return CodeUsage
	}
	return CodeFailed
}
