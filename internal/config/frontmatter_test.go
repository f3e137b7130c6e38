package config

import "testing"

func TestFrontMatterKeysAreReadInAnySpelling(t *testing.T) {
	for _, key := range []string{"read_only", "Read-Only", "readOnly", "READONLY"} {
		var fields struct {
			Tools    Names
			ReadOnly bool `yaml:"read_only"`
		}
		_, err := FrontMatter("---\nTools:\n  - search\n"+key+": true\nother: read-only\n---\n", &fields)
		if err != nil || !fields.ReadOnly || len(fields.Tools) != 1 {
			t.Errorf("%s gives %+v, %v", key, fields, err)
		}
	}
}
