package builtin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"suna/internal/i18n"
	"suna/internal/llm"
	"suna/internal/tool"
	"suna/internal/tool/textfile"
)

const (
	readLines     = 2000
	maxReadBytes  = 50_000
	maxReadLine   = 2000 // bytes, unless one line is asked for
	readChunkSize = 64 << 10
)

type readInput struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"Number of lines"`
	Encoding string `json:"encoding,omitempty" jsonschema:"If not UTF-8, e.g. gbk"`
}

func readfile() tool.Tool {
	return tool.New(tool.Def[readInput]{
		Name:        "readfile",
		Description: "Read a file or an image. Each line follows its number and a tab, which are not in the file.",
		Intent: func(_ context.Context, env *tool.Env, in readInput) (tool.Intent, error) {
			if in.Offset < 0 || in.Limit < 0 {
				return tool.Intent{}, errors.New("offset and limit cannot be negative")
			}
			return pathIntent(env, in.Path, tool.Effect{Kind: tool.Read})
		},
		Run: func(ctx context.Context, env *tool.Env, in readInput) (tool.Output, error) {
			out, err := read(ctx, env, in)
			return out, explain(env, err)
		},
	})
}

func read(ctx context.Context, env *tool.Env, in readInput) (out tool.Output, err error) {
	path, err := locate(env, in.Path)
	if err != nil {
		return out, err
	}
	file, err := env.Machine.Open(path)
	if err != nil {
		if info, statErr := env.Machine.Stat(path); statErr == nil && info.IsDir() {
			err = fmt.Errorf("%s is a directory; use listdir", show(env, path))
		}
		return out, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return out, err
	}
	// A file that could be edited is read to its end, for its hash and its length.
	small, digest := info.Size() <= textfile.MaxSize, sha256.New()
	var source io.Reader = cancellable{ctx, file}
	if small {
		source = io.TeeReader(io.LimitReader(source, textfile.MaxSize+1), digest)
	}
	raw := bufio.NewReaderSize(source, textfile.SniffLen)
	head, err := raw.Peek(textfile.SniffLen)
	if err != nil && !errors.Is(err, io.EOF) {
		return out, err
	}
	enc, err := textfile.Detect(head, in.Encoding)
	if err != nil {
		return out, err
	}
	if kind := mediaType(head); enc.Binary || kind == "application/pdf" && in.Encoding == "" {
		out = describeBinary(show(env, path), kind, info.Size())
		out.Seen = map[string]string{identity(env, path): ""} // any text that it once held no longer counts
		if strings.HasPrefix(kind, "image/") && small {
			data, err := io.ReadAll(raw)
			out.Images, out.Summary = []llm.Image{{MediaType: kind, Data: data}}, i18n.English("image, %s", size(info.Size()))
			return out, err
		}
		return out, nil
	}
	_, _ = raw.Discard(enc.BOM) // it has been peeked
	page, err := readPage(bufio.NewReaderSize(enc.Reader(raw), readChunkSize), in, small)
	if err != nil {
		return out, err
	}
	version := stamp(info)
	if small {
		version = fmt.Sprintf("%x", digest.Sum(nil))
	}
	out = page.output(enc)
	out.Seen = map[string]string{identity(env, path): version}
	return out, nil
}

func describeBinary(name, kind string, bytes int64) tool.Output {
	return tool.Output{
		Text:    fmt.Sprintf("%s is not text: %s, %s.", name, kind, size(bytes)),
		Summary: i18n.English("binary file, %s", size(bytes)),
	}
}

// A page is the part of a file that one call shows.
type page struct {
	text        strings.Builder
	first, last int
	more        bool // lines follow
	total       int  // of the file's lines, or 0 if that is not known
	cutLine     int  // the first line that was too long
	invalid     bool // some bytes were not UTF-8
}

// readPage reads the lines that a call asks for, and with toEnd counts the rest.
func readPage(r *bufio.Reader, in readInput, toEnd bool) (*page, error) {
	p := &page{first: max(in.Offset, 1)}
	skipped, err := skipLines(r, p.first-1)
	if err != nil {
		return nil, err
	}
	limit, lineLimit := cmp.Or(in.Limit, readLines), maxReadLine
	if limit == 1 {
		lineLimit = maxReadBytes
	}
	for p.last = skipped; p.last-skipped < limit && p.text.Len() < maxReadBytes; {
		line, length, err := readLine(r, lineLimit)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		p.last++
		p.invalid = p.invalid || !utf8.ValidString(line)
		fmt.Fprintf(&p.text, "%d\t%s", p.last, strings.ToValidUTF8(line, "\ufffd"))
		if length > len(line) {
			p.cutLine = cmp.Or(p.cutLine, p.last)
			fmt.Fprintf(&p.text, " [… %d more bytes]", length-len(line))
		}
		p.text.WriteByte('\n')
	}
	if p.last < p.first && p.last > 0 {
		return nil, fmt.Errorf("offset %d is past the end of the file, which has %s", p.first, count(p.last, "line"))
	}
	_, atEnd := r.Peek(1)
	if p.more = atEnd == nil; toEnd {
		rest, err := skipLines(r, textfile.MaxSize+1)
		p.total = p.last + rest
		return p, err
	}
	return p, nil
}

// skipLines passes up to n lines, a buffer at a time, and says how many there were.
func skipLines(r *bufio.Reader, n int) (skipped int, err error) {
	for unfinished := false; skipped < n; {
		chunk, err := r.Peek(r.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return skipped, err
		}
		if len(chunk) == 0 {
			if unfinished {
				skipped++
			}
			break
		}
		lines := bytes.Count(chunk, []byte("\n"))
		if lines >= n-skipped {
			lines = n - skipped
			end := 0
			for range lines {
				end += bytes.IndexByte(chunk[end:], '\n') + 1
			}
			chunk = chunk[:end]
		}
		skipped, unfinished = skipped+lines, chunk[len(chunk)-1] != '\n'
		_, _ = r.Discard(len(chunk)) // it has been peeked
	}
	return skipped, nil
}

// readLine returns the start of a line, and its length without its ending. The
// limit must be less than the reader's buffer.
func readLine(r *bufio.Reader, limit int) (line string, length int, err error) {
	for first := true; ; first = false {
		piece, err := r.ReadSlice('\n')
		if first && len(piece) == 0 {
			return "", 0, err
		}
		if err == nil {
			piece = bytes.TrimSuffix(piece[:len(piece)-1], []byte("\r"))
		}
		if length += len(piece); first {
			line = textfile.Clip(string(piece[:min(len(piece), limit+1)]), limit)
		}
		if err == nil || errors.Is(err, io.EOF) {
			return line, length, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return "", 0, err
		}
	}
}

func (p *page) output(enc textfile.Encoding) tool.Output {
	var notes []string
	switch {
	case p.last == 0:
		notes = append(notes, "The file is empty.")
	case p.more && p.total > 0:
		notes = append(notes, fmt.Sprintf("Lines %d-%d of %d. Continue with offset=%d.", p.first, p.last, p.total, p.last+1))
	case p.more:
		notes = append(notes, fmt.Sprintf("Lines %d-%d of a very large file. Continue with offset=%d, or use search.", p.first, p.last, p.last+1))
	}
	if p.cutLine > 0 && p.text.Len() > maxReadBytes && p.first == p.last {
		notes = append(notes, "Use search to look further into this line.")
	} else if p.cutLine > 0 {
		notes = append(notes, fmt.Sprintf("Long lines are cut. To see more of one, read it alone: offset=%d, limit=1.", p.cutLine))
	}
	if p.invalid && enc.BOM == 0 {
		notes = append(notes, "The file is not UTF-8, so some characters show as \ufffd. Pass encoding (such as gbk or cp1252) to read or edit those.")
	}
	summary := i18n.English("%d lines", p.last-p.first+1)
	if p.last == p.first {
		summary = i18n.English("1 line")
	}
	return tool.Output{Text: withNotes(p.text.String(), notes...), Summary: summary}
}

// cancellable stops a long read when its call is cancelled.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
