package grep

import (
	"bytes"
	"encoding/binary"
)

// A needle is a string that can be found without looking at each byte in turn. If
// it has a rare byte, the processor scans for that many bytes at a time. If it is
// long, a sample now and then shows that it is not there.
type needle struct {
	text []byte
	fold bool // ASCII letters match in either case; text has them in lower case

	anchor byte
	offset int // of the anchor in text

	samples *[1 << sampleBits]bool // unless nil: the hashes of those that text contains
}

const (
	sampleLen  = 4
	sampleBits = 12
)

// hashSample hashes the first four bytes, the same in either case.
func hashSample(b []byte) uint32 {
	return (binary.LittleEndian.Uint32(b) | 0x20202020) * 0x9e3779b1 >> (32 - sampleBits)
}

// stride is how far apart samples can be, with one still inside every occurrence.
func (n *needle) stride() int { return min(len(n.text)-sampleLen+1, 32) }

func (n *needle) sampled() needle {
	s := needle{text: n.text, fold: n.fold, samples: new([1 << sampleBits]bool)}
	for i := range n.stride() {
		s.samples[hashSample(n.text[i:])] = true
	}
	return s
}

// index returns where the needle first is in text at or after from, or len(text).
func (n *needle) index(text []byte, from int) int {
	if n.samples != nil {
		return n.indexBySamples(text, from)
	}
	for end := len(text) - len(n.text) + n.offset + 1; from+n.offset < end; from++ {
		i := bytes.IndexByte(text[from+n.offset:end], n.anchor)
		if i < 0 {
			break
		}
		if from += i; n.starts(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (n *needle) indexBySamples(text []byte, from int) int {
	stride, samples := n.stride(), n.samples
	for at := from + stride - 1; at <= len(text)-sampleLen; at += stride {
		if !samples[hashSample(text[at:at+sampleLen])] {
			continue
		}
		for start := at - stride + 1; start <= min(at, len(text)-len(n.text)); start++ {
			if n.starts(text[start:]) {
				return start
			}
		}
	}
	return len(text)
}

func (n *needle) starts(text []byte) bool {
	for i, c := range text[:len(n.text)] {
		if c != n.text[i] && (!n.fold || lower(c) != n.text[i]) {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
