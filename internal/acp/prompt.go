package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"suna/internal/attachment"
	"suna/internal/i18n"
	"suna/internal/protocol"
	"suna/internal/report"
)

// readPrompt turns a prompt into a message. Only its text blocks are the user's
// words: a resource is attached, and leaves its name where it stood.
func readPrompt(blocks []sdk.ContentBlock, files attachment.Files) (in protocol.Input, err error) {
	var text strings.Builder
	var linked []string
	attach := func(name, encoded string) {
		data, bad := base64.StdEncoding.DecodeString(encoded)
		if in.Attachments = append(in.Attachments, protocol.Attachment{Name: name, Data: data}); bad != nil {
			err = fmt.Errorf("%s is not in Base64: %w", name, bad)
		}
	}
	mention := func(uri string) string {
		name := report.Relative(resourceName(uri), files.Dir)
		if text.Len() > 0 && !strings.HasSuffix(text.String(), " ") {
			text.WriteString(" ")
		}
		text.WriteString(name)
		return name
	}
	for i, b := range blocks {
		switch {
		case b.Text != nil:
			if text.Len() > 0 && (blocks[i-1].Text != nil || !strings.HasPrefix(b.Text.Text, " ")) {
				text.WriteString("\n")
			}
			text.WriteString(b.Text.Text)
		case b.Image != nil:
			attach("image"+attachment.Extension(b.Image.MimeType), b.Image.Data)
		case b.ResourceLink != nil:
			name := mention(b.ResourceLink.Uri)
			if info, err := os.Stat(resourceName(b.ResourceLink.Uri)); err == nil && info.Mode().IsRegular() {
				linked = append(linked, name)
			}
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			resource := b.Resource.Resource.TextResourceContents
			in.Attachments = append(in.Attachments, protocol.Attachment{Name: mention(resource.Uri), Text: resource.Text})
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			resource := b.Resource.Resource.BlobResourceContents
			attach(mention(resource.Uri), resource.Blob)
		default:
			return in, errors.New(i18n.English("a prompt can have text, images and files, but no audio"))
		}
	}
	read, unread := files.Read(linked...)
	in.Text, in.Attachments = strings.TrimSpace(text.String()), append(in.Attachments, read...)
	return in, cmp.Or(err, unread)
}

// resourceName returns a file's path, with any #L1:9 that selects lines of it,
// and other URIs as they are.
func resourceName(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return uri
	}
	path := u.Path
	if u.Host != "" && u.Host != "localhost" {
		path = "//" + u.Host + path
	} else if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" {
		path = rest // /C:/src
	}
	return strings.TrimSuffix(filepath.FromSlash(path)+"#"+u.Fragment, "#")
}
