package tui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"suna/internal/attachment"
	"suna/internal/plain"
	"suna/internal/protocol"
	"suna/internal/tui/dialog"
	"suna/internal/tui/link"
	"suna/internal/tui/look"
)

// A tray holds the files that will go with the next message.
type tray []protocol.Attachment

func (t tray) view(l look.Look, width int) []string {
	if len(t) == 0 {
		return nil
	}
	var names []string
	for _, a := range t {
		names = append(names, l.Accent("+ ")+plain.Short(filepath.Base(a.Name), 30))
	}
	return []string{look.Spread("  "+strings.Join(names, "  "), l.Hint("Backspace", l.T("remove"))+"  ", width)}
}

func (a *app) files() attachment.Files {
	return attachment.Files{Dir: a.settings().Dir, Env: a.options.Caller.Env}
}

func (a *app) addFiles(names ...string) tea.Cmd {
	files, err := a.files().Read(names...)
	if err != nil {
		return link.Fail(err)
	}
	a.tray = append(a.tray, files...)
	return nil
}

func (a *app) pasteImage() tea.Cmd {
	files := a.files()
	return func() tea.Msg {
		image, err := files.Clipboard()
		if err != nil {
			return err
		}
		return link.Then(func() tea.Cmd {
			a.tray = append(a.tray, image)
			return nil
		})
	}
}

// sendMessage sends a text with the tray and the files that it mentions.
func (a *app) sendMessage(params protocol.SubmitParams, typed string) tea.Cmd {
	mentioned, err := a.files().Read(a.files().Mentioned(params.Text)...)
	if err != nil {
		a.composer.Restore(typed)
		return link.Fail(err)
	}
	params.Skills = a.skills.Pinned
	a.tray, params.Attachments = nil, slices.Concat(a.tray, mentioned)
	return a.submit(params, typed)
}

// takeBack puts a withdrawn or refused message into the composer again.
func (a *app) takeBack(in protocol.Input) tea.Cmd {
	a.composer.Restore(in.Text)
	mentioned := a.files().Mentioned(in.Text)
	a.tray = append(a.tray, slices.DeleteFunc(in.Attachments, func(f protocol.Attachment) bool { return slices.Contains(mentioned, f.Name) })...)
	return nil
}

func (a *app) attach(arg string) tea.Cmd {
	switch dropped := a.files().Dropped(arg); {
	case strings.EqualFold(arg, "clear"):
		a.tray = nil
		return nil
	case dropped != nil:
		return a.addFiles(dropped...)
	case arg != "":
		return a.addFiles(strings.Trim(strings.TrimPrefix(arg, "@"), `"'`))
	}
	l := a.look
	return tea.Batch(a.refresh(), a.dialogs.Open(&dialog.List{
		Title: l.T("Attachments"), Live: true, Stay: true,
		Empty: l.T("Drop an image here, press Ctrl+V, or use @FILE or /attach FILE."),
		Load: func(list *dialog.List) tea.Cmd {
			list.Intro = a.attachmentStatus()
			var rows []dialog.Row
			for i, file := range a.tray {
				rows = append(rows, dialog.Row{Label: file.Name, Actions: []dialog.Action{{Key: "ctrl+x", Label: l.T("remove"), Run: func() tea.Cmd {
					a.tray = slices.Delete(a.tray, i, min(i+1, len(a.tray)))
					return nil
				}}}})
			}
			return list.Set(rows)
		},
	}))
}

func (a *app) attachmentStatus() string {
	if a.overview == nil {
		return ""
	}
	l, stored := a.look, a.overview.Attachments
	sight := l.T("the model takes no images")
	if stored.ModelSees {
		sight = l.T("the model takes images")
	}
	return l.T("%d stored (%s)", stored.Files, fmt.Sprintf("%.1f MB", float64(stored.Bytes)/(1<<20))) + " · " + sight
}
