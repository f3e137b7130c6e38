package config

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"suna/internal/i18n"
)

// Text decodes a file as people save it: UTF-8 with or without a BOM, or UTF-16
// with one, and with either line ending.
func Text(data []byte) string {
	// The decoders replace what they cannot read, so there is no error.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

// StrictText is Text for a file that must not be misread, as one in a legacy
// code page would be.
func StrictText(data []byte) (string, error) {
	text := Text(data)
	if strings.ContainsRune(text, 0) || strings.ContainsRune(text, utf8.RuneError) && !utf8.Valid(data) {
		return "", errNotText()
	}
	return text, nil
}

func errNotText() error {
	return i18n.Errorf("this is not UTF-8 text; save the file as UTF-8")
}
