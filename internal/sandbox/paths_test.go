package sandbox

import "testing"

func TestWithinAndBelow(t *testing.T) {
	for _, c := range []struct {
		dir, path, below string
		within           bool
	}{
		{"/a", "/a", "", true}, {"/a", "/a/b/c", "b/c", true}, {"/", "/a/b", "a/b", true}, {"/", "/", "", true},
		{"/a", "/ab", "", false}, {"/a/b", "/a", "", false}, {"", "/a", "", false},
	} {
		if within := Within(c.dir, c.path); within != c.within || within && Below(c.dir, c.path) != c.below {
			t.Errorf("%+v: got %t, %q", c, within, Below(c.dir, c.path))
		}
	}
}

func TestFoldJoinsAccents(t *testing.T) {
	if a, b := Fold("/Users/Rene\u0301"), Fold("/users/ren\u00e9"); a != b {
		t.Errorf("%q is not %q", a, b)
	}
}
