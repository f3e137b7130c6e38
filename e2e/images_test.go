package e2e

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"regexp"
	"strings"
	"testing"

	"suna/internal/llm/llmtest"
	"suna/internal/protocol"
)

func picture(width, height int) string {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height)))
	return out.String()
}

// widths returns the width of each image in a request.
func widths(r llmtest.Request) (all []int) {
	for _, m := range r.Messages {
		for _, picture := range m.Images {
			size, _, _ := image.DecodeConfig(bytes.NewReader(picture.Data))
			all = append(all, size.Width)
		}
	}
	return all
}

func TestImagesReachTheModelScaledAndAreStoredOnce(t *testing.T) {
	for _, p := range protocols {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			twoModels(w)
			w.write(w.data.Config(), strings.Replace(w.read(w.data.Config()), `"anthropic"`, `"`+string(p)+`"`, 1))
			w.write("wide.png", picture(3000, 30))
			w.write("small.png", picture(8, 8))
			w.says(calls("readfile", `{"path":"small.png"}`), text("Seen."), text("Still."))
			w.suna("run", "--model", "test/small", "--image", "wide.png", "compare with @small.png.")
			w.suna("stop")
			w.suna("run", "-c", "and now?")
			if got := widths(w.lastRequest()); len(got) != 3 || got[0] != 2000 || got[1] != 8 || got[2] != 8 {
				t.Errorf("the model got images of widths %v", got)
			}
			if stored, _ := os.ReadDir(w.data.Join("attachments")); len(stored) != 2 {
				t.Errorf("%d files are stored", len(stored))
			}
			w.checkPrefixes()
		})
	}
}

func TestABadImageIsRefusedAndSpoilsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("cut.png", picture(100, 100)[:60])
	w.write("notes.txt", "words")
	contains(t, w.exits(2, "run", "--image", "cut.png", "look").stderr, "cut.png", "damaged")
	contains(t, w.exits(2, "run", "--image", "notes.txt", "look").stderr, "notes.txt", "not a PNG")
	contains(t, w.exits(2, "run", "--image", "none.png", "look").stderr, "none.png")
	if states := report[[]protocol.State](w, "sessions"); len(states) != 0 {
		t.Errorf("%+v", states)
	}
	w.says(calls("readfile", `{"path":"cut.png"}`), text("It is broken."))
	w.suna("run", "look")
	contains(t, w.lastRequest().Last().Text, "damaged")
}

func TestATextOnlyModelHandsAnImageToASubtask(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	twoModels(w)
	w.write("a.png", picture(5, 5))
	w.write("b.png", picture(7, 7))
	w.team(llmtest.Steps(text("A square.")), calls("spawn", `{"model":"test/small","task":"Describe it.","tools":[],"images":[1]}`), text("Done."))
	contains(t, w.exits(0, "run", "--image", "a.png", "--image", "b.png", "what is b?").stderr, "does not take images")
	requests := w.model.Requests()
	contains(t, requests[0].Last().Text, "Image 1", "cannot see images")
	if lead, subtask := widths(requests[0]), widths(requests[1]); len(lead) != 0 || len(subtask) != 1 || subtask[0] != 7 {
		t.Errorf("the lead got %v and the subtask %v", lead, subtask)
	}
}

func TestWhatDoesNotFitIsGivenByPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Window = 16_000
	w.write("data.bin", "\x00\x01\x02")
	w.says(text("ok"))
	cmd := w.command("run", "read @data.bin")
	log := strings.Repeat("a line of a long log\n", 250_000)
	cmd.Stdin = strings.NewReader(log)
	check(t, cmd.Run())
	paths := regexp.MustCompile(`is the file (.*)`).FindAllStringSubmatch(w.lastRequest().Last().Text, -1)
	if len(paths) != 2 || w.read(paths[0][1]) != "\x00\x01\x02" || w.read(paths[1][1]) != log {
		t.Fatalf("the model got the paths %q", paths)
	}
	w.says(calls("readfile", `{"path":"`+strings.ReplaceAll(paths[1][1], `\`, `\\`)+`","offset":200000,"limit":1}`), text("ok"))
	w.suna("run", "-c", "--workspace", ".", "read on")
	contains(t, w.lastRequest().Last().Text, "200000\ta line")
}
