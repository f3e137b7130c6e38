package report

import "testing"

func TestAlignCountsColumnsOfTheScreen(t *testing.T) {
	got := Align("模型\t状态\t\nm\ton\tlast\nno table\na\tb\n")
	if want := "模型  状态\nm     on    last\nno table\na  b\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
