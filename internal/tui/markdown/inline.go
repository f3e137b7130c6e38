package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/text"
)

func (r *renderer) inline(block ast.Node, p pen) spans {
	var w spanWriter
	// A numbered item keeps its number, so its box goes before the text.
	if item := block.Parent(); extension.IsTask(item) && block == item.FirstChild() && item.Parent().(*ast.List).IsOrdered() {
		w.write(r.checkBox(item))
	}
	r.writeInline(&w, block, p)
	return w.spans()
}

func (r *renderer) writeInline(w *spanWriter, parent ast.Node, p pen) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			words := r.decode(n.Value)
			if _, inCell := parent.(*east.TableCell); inCell {
				// A cell has no other way to hold a line break.
				for _, tag := range []string{"<br>", "<br/>", "<br />"} {
					words = strings.ReplaceAll(words, tag, "\n")
				}
			}
			w.write(p, words)
			if n.SoftLineBreak() || n.HardLineBreak() {
				w.write(p, "\n")
			}
		case *ast.CodeSpan:
			w.write(p+r.palette.code, strings.ReplaceAll(n.Value.Value(r.source), "\n", " "))
		case *ast.Emphasis:
			r.writeInline(w, n, p.with(italic))
		case *ast.Strong:
			r.writeInline(w, n, p.with(bold))
		case *east.Strikethrough:
			r.writeInline(w, n, p.with(struck))
		case *ast.Link:
			r.writeLink(w, n, n.Destination, p)
		case *ast.Image:
			r.writeLink(w, n, n.Destination, p)
		case *ast.AutoLink:
			w.write(p+r.palette.accent+underline, n.Label.Str(r.source))
		}
	}
}

// writeLink shows the address, so that a label cannot pass for another site.
func (r *renderer) writeLink(w *spanWriter, link ast.Node, destination text.SingleLineValue, p pen) {
	linked := p.with(r.palette.accent + underline)
	var label strings.Builder
	for _, s := range r.inline(link, linked) {
		w.write(s.pen, s.text)
		label.WriteString(s.text)
	}
	switch address := r.decode(destination); {
	case label.Len() == 0:
		w.write(linked, address)
	case address != "" && address != label.String():
		w.write(r.palette.muted, " ("+address+")")
	}
}

// decode resolves backslashes and entities. An entity can name any control
// character, so the result is cleaned once more.
func (r *renderer) decode(value text.SingleLineValue) string {
	return clean(strings.ReplaceAll(value.Value(r.source), "\n", " "))
}
