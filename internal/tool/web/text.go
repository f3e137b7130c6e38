package web

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"suna/internal/plain"
)

// MediaType returns the body's type, without parameters.
func (r *Response) MediaType() string {
	kind, _, _ := mime.ParseMediaType(cmp.Or(r.Header.Get("Content-Type"), http.DetectContentType(r.Body)))
	return kind
}

// Text returns the body as plain text, with HTML turned into Markdown. It reports
// false for a body that is not text.
func (r *Response) Text(ctx context.Context) (string, bool) {
	body, kind := r.Body, r.MediaType()
	enc, name, certain := charset.DetermineEncoding(body, r.Header.Get("Content-Type"))
	sniffed := http.DetectContentType(body)
	if !strings.HasPrefix(name, "utf-16") && (bytes.IndexByte(body, 0) >= 0 || !strings.HasPrefix(sniffed, "text/") && !utf8.Valid(body)) || sniffed == "application/pdf" {
		return "", false
	}
	// The guess comes from the first 1,024 bytes, which are often plain ASCII.
	if certain || !utf8.Valid(body[:len(body)-partialRune(body)]) {
		body, _ = enc.NewDecoder().Bytes(body) // it replaces what it cannot read
	}
	text := strings.TrimPrefix(string(body), "\ufeff")
	if kind == "text/html" || kind == "application/xhtml+xml" {
		// HTML that cannot be converted is still better than nothing.
		if markdown, err := toMarkdown(ctx, text, r.URL.String()); err == nil {
			text = markdown
		}
	}
	return plain.Text(text), true
}

// partialRune returns the length of the character that a cut body may end in.
func partialRune(body []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(body); n++ {
		if tail := body[len(body)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

func toMarkdown(ctx context.Context, page, address string) (string, error) {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	var title string
	for node := range doc.Descendants() {
		if node.Type == html.ElementNode && node.Data == "title" && node.Namespace == "" && node.FirstChild != nil {
			title = cmp.Or(title, plain.Short(node.FirstChild.Data, 200))
		}
		for i, attr := range node.Attr {
			if (attr.Key == "src" || attr.Key == "href") && strings.HasPrefix(attr.Val, "data:") {
				node.Attr[i].Val = "" // an inline image would fill the answer
			}
		}
	}
	conv := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))))
	for _, tag := range []string{"svg", "template"} {
		conv.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityStandard)
	}
	markdown, err := conv.ConvertNode(doc, converter.WithContext(ctx), converter.WithDomain(address))
	if title != "" {
		return "Title: " + title + "\n\n" + string(markdown), err
	}
	return string(markdown), err
}
