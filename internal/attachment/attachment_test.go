package attachment

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suna/internal/llm"
)

func TestALargeImageIsScaledToWhatProvidersTake(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 2400, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var original bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&original, noise); err != nil {
		t.Fatal(err)
	}
	data, _, err := fit(original.Bytes())
	size, _, _ := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width != 2000 || size.Height != 1000 || len(data) > maxImageBytes {
		t.Errorf("%d by %d in %d bytes: %v", size.Width, size.Height, len(data), err)
	}
	if _, _, err := fit(original.Bytes()[:5000]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a cut image: %v", err)
	}
	if _, _, err := fit([]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")); err == nil || !strings.Contains(err.Error(), "65535 by 65535") {
		t.Errorf("a huge image: %v", err)
	}
}

// photograph is 32 by 16, with its top left quarter white.
func photograph(turn byte) []byte {
	picture := image.NewGray(image.Rect(0, 0, 32, 16))
	for i := range 16 * 8 {
		picture.SetGray(i%16, i/16, color.Gray{Y: 255})
	}
	var out bytes.Buffer
	_ = jpeg.Encode(&out, picture, nil)
	exif := "\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(turn) + "\x00\x00"
	return slices.Concat(out.Bytes()[:2], []byte(exif), out.Bytes()[2:])
}

func TestAPhotographIsTurnedUpright(t *testing.T) {
	for turn, white := range map[byte]image.Point{1: {8, 4}, 2: {24, 4}, 3: {24, 12}, 4: {8, 12}, 5: {4, 8}, 6: {12, 8}, 7: {12, 24}, 8: {4, 24}} {
		data, _, err := fit(photograph(turn))
		if err != nil {
			t.Fatal(err)
		}
		picture, _ := jpeg.Decode(bytes.NewReader(data))
		if red, _, _, _ := picture.At(white.X, white.Y).RGBA(); red < 0xc000 || (picture.Bounds().Dx() == 16) != (turn > 4) {
			t.Errorf("orientation %d came out wrong", turn)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(photograph(6))
	f.Fuzz(func(t *testing.T, data []byte) {
		if turn := orientation(data); turn < 1 || turn > 8 {
			t.Error(turn)
		}
	})
}

func TestNamedFilesAreFound(t *testing.T) {
	files := Files{Dir: t.TempDir()}
	shot := filepath.Join(files.Dir, "a shot.PNG")
	for _, name := range []string{"main.go", "a shot.PNG"} {
		if err := os.WriteFile(filepath.Join(files.Dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := files.Mentioned(`me@main.go @nobody, 看@"a shot.PNG"，and (@main.go). @.`); !slices.Equal(got, []string{"a shot.PNG", "main.go"}) {
		t.Errorf("mentioned: %q", got)
	}
	pastes := []string{shot, "'" + shot + "' ", `"` + shot + `"`}
	if filepath.Separator == '/' {
		pastes = append(pastes, strings.ReplaceAll(shot, " ", `\ `), "file://"+strings.ReplaceAll(shot, " ", "%20"))
	}
	for _, paste := range pastes {
		if got := files.Dropped(paste); !slices.Equal(got, []string{shot}) {
			t.Errorf("%s gave %q", paste, got)
		}
	}
	if got := files.Dropped("look at '" + shot + "'"); got != nil {
		t.Errorf("a sentence gave %q", got)
	}
}

type counter struct{ images []int }

func (c *counter) Reply(_ context.Context, req llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	c.images = append(c.images, len(slices.DeleteFunc(slices.Clone(req.Messages), func(m *llm.Message) bool { return m.Images[0].Data == nil })))
	return llm.Reply{}, nil
}

func TestOldImagesLeaveARequestInBatches(t *testing.T) {
	store, sent := Folder(t.TempDir()), &counter{}
	client := WithImages(sent, store)
	var req llm.Request
	for i := range 100 {
		name, _ := Save(store, fmt.Append(nil, i), ".png")
		req.Messages = append(req.Messages, &llm.Message{Images: []llm.Image{{File: name}}})
		_, _ = client.Reply(t.Context(), req, nil)
	}
	drops := 0
	for i, n := range sent.images[1:] {
		if n <= sent.images[i] {
			drops++
		}
	}
	if slices.Max(sent.images) != requestImages || drops != 3 {
		t.Errorf("the requests had %v images", sent.images)
	}
}
