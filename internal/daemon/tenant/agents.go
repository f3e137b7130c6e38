package tenant

import (
	"errors"

	"suna/internal/agent"
	"suna/internal/i18n"
	"suna/internal/protocol"
)

// maxAgent bounds a definition, in bytes: every request reads them all.
const maxAgent = 256 << 10

// Roles returns the agents that the account has added.
func (m *Member) Roles() (roles []agent.Role, err error) {
	files, err := m.Store.Agents()
	for _, file := range files {
		role, err := agent.ParseRole(file.Name, file.Text)
		if role.Source = protocol.FromUser; err != nil {
			role.Problem = err.Error()
		}
		roles = append(roles, role)
	}
	return roles, err
}

// SaveAgent adds or replaces one of those.
func (m *Member) SaveAgent(id string, file protocol.AgentFile) error {
	if len(file.Text) > maxAgent {
		return protocol.Usage(errors.New(i18n.English("%s is larger than %d KB", file.Name, maxAgent>>10)))
	}
	return m.Store.SaveAgent(id, file.Text)
}
