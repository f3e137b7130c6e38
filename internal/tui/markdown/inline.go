package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

func (r *renderer) inline(block ast.Node, p pen) spans {
	var w spanWriter
	r.writeInline(&w, block, p)
	return w.spans()
}

func (r *renderer) writeInline(w *spanWriter, parent ast.Node, p pen) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			text := unescape(n.Value(r.source))
			if _, inCell := parent.(*east.TableCell); inCell {
				// A cell has no other way to hold a line break.
				for _, tag := range []string{"<br>", "<br/>", "<br />"} {
					text = strings.ReplaceAll(text, tag, "\n")
				}
			}
			w.write(p, text)
			if n.SoftLineBreak() || n.HardLineBreak() {
				w.write(p, "\n")
			}
		case *ast.CodeSpan:
			for c := n.FirstChild(); c != nil; c = c.NextSibling() {
				w.write(p+r.palette.code, strings.ReplaceAll(string(c.(*ast.Text).Value(r.source)), "\n", " "))
			}
		case *ast.Emphasis:
			if n.Level == 1 {
				r.writeInline(w, n, p.with(italic))
			} else {
				r.writeInline(w, n, p.with(bold))
			}
		case *east.Strikethrough:
			r.writeInline(w, n, p.with(struck))
		case *ast.Link:
			r.writeLink(w, n, n.Destination, p)
		case *ast.Image:
			r.writeLink(w, n, n.Destination, p)
		case *ast.AutoLink:
			w.write(p+r.palette.accent+underline, string(n.Label(r.source)))
		case *east.TaskCheckBox:
			if parent.Parent().Parent().(*ast.List).IsOrdered() {
				w.write(r.checkBox(n))
			}
		}
	}
}

// writeLink shows the address, so that a label cannot pass for another site.
func (r *renderer) writeLink(w *spanWriter, link ast.Node, destination []byte, p pen) {
	linked := p.with(r.palette.accent + underline)
	var label strings.Builder
	for _, s := range r.inline(link, linked) {
		w.write(s.pen, s.text)
		label.WriteString(s.text)
	}
	switch address := unescape(destination); {
	case label.Len() == 0:
		w.write(linked, address)
	case address != "" && address != label.String():
		w.write(r.palette.muted, " ("+address+")")
	}
}

// unescape resolves backslashes and entities. An entity can name any control
// character, so the result is cleaned once more.
func unescape(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var b strings.Builder
	for i := 0; i < len(source); i++ {
		const longestEntity = 34
		switch c := source[i]; {
		case c == '\\' && i+1 < len(source) && util.IsPunct(source[i+1]):
			i++
			b.WriteByte(source[i])
		case c == '&':
			length := max(1, bytes.IndexByte(source[i:min(len(source), i+longestEntity)], ';')+1)
			if bytes.ContainsAny(source[i+1:i+length], `&\= `) {
				length = 1
			}
			b.Write(util.ResolveEntityNames(util.ResolveNumericReferences(source[i : i+length])))
			i += length - 1
		default:
			b.WriteByte(c)
		}
	}
	return clean(strings.ReplaceAll(b.String(), "\n", " "))
}
