package attachment

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"os/exec"
	"runtime"
	"time"

	"suna/internal/i18n"
	"suna/internal/protocol"
)

// Clipboard returns the image on the clipboard. No terminal passes one on, so it
// takes a program of the desktop's.
func (f Files) Clipboard() (protocol.Attachment, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	commands := [][]string{{"wl-paste", "--type", "image/png"}, {"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}}
	switch runtime.GOOS {
	case "darwin":
		commands = [][]string{{"osascript", "-e", "the clipboard as «class PNGf»"}}
	case "windows":
		commands = [][]string{{"powershell", "-NoProfile", "-STA", "-Command", `Add-Type -AssemblyName System.Windows.Forms; $m = New-Object IO.MemoryStream;` +
			`[Windows.Forms.Clipboard]::GetImage().Save($m, [Drawing.Imaging.ImageFormat]::Png); $m.WriteTo([Console]::OpenStandardOutput())`}}
	}
	for _, command := range commands {
		data, _ := exec.CommandContext(ctx, command[0], command[1:]...).Output()
		if digits, ok := bytes.CutPrefix(data, []byte("«data PNGf")); ok {
			data, _ = hex.AppendDecode(nil, digits) // up to the closing mark
		}
		if IsImage(data) {
			return protocol.Attachment{Name: "clipboard.png", Data: data}, nil
		}
	}
	return protocol.Attachment{}, errors.New(i18n.English("there is no image on the clipboard (on Linux, reading it takes wl-paste or xclip)"))
}
