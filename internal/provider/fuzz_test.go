package provider

import (
	"strconv"
	"testing"
)

func FuzzParseTokens(f *testing.F) {
	f.Add(" 128K ")
	f.Add("1,000_000")
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseTokens(text)
		if again, _ := ParseTokens(strconv.Itoa(n)); err == nil && (n <= 0 || again != n) {
			t.Errorf("%q gives %d", text, n)
		}
	})
}
