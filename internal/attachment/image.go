package attachment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	_ "image/gif" // a format that providers take
	"image/jpeg"
	"image/png"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp" // what Windows puts on the clipboard
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // a format that providers take

	"suna/internal/i18n"
	"suna/internal/llm"
)

const (
	maxPixels = 64_000_000 // that are decoded

	// Every provider takes an image within these.
	maxSide       = 2000
	maxImageBytes = 3 << 20
)

// IsImage reports whether data begins as an image does.
func IsImage(data []byte) bool {
	kind := http.DetectContentType(data)
	// Two letters are all that mark a BMP, and a text may begin with them.
	return strings.HasPrefix(kind, "image/") && kind != "image/x-icon" && (kind != "image/bmp" || bytes.IndexByte(data[:min(len(data), 32)], 0) >= 0)
}

// HasImageName reports whether a file's name says that it is an image.
func HasImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}, strings.ToLower(filepath.Ext(name)))
}

// SaveImage checks an image, fits it to providers' limits, and stores it.
func SaveImage(store Store, data []byte) (llm.Image, error) {
	data, format, err := fit(mendPNG(data))
	if err != nil {
		return llm.Image{}, err
	}
	name, err := Save(store, data, "."+format)
	return llm.Image{MediaType: "image/" + format, File: name}, err
}

// mendPNG drops the optional chunks that have a wrong checksum. Viewers pass over
// them, so such files are about, but strict decoders refuse the whole image.
func mendPNG(data []byte) []byte {
	const signature, framing = "\x89PNG\r\n\x1a\n", 12 // a chunk's length, type and checksum
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	mended := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := framing + int(binary.BigEndian.Uint32(rest))
		if optional := rest[4] >= 'a'; !optional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			mended = append(mended, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(mended, rest...)
}

// fit returns an image as it is, unless it is too large or in another format.
func fit(data []byte) (fitted []byte, format string, err error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, "", errors.New(i18n.English("it is not a PNG, JPEG, GIF, WebP or BMP image"))
	}
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, "", errors.New(i18n.English("the image is %d by %d pixels, and the limit is %d million", size.Width, size.Height, maxPixels/1_000_000))
	}
	// A provider would refuse a damaged image with every later request.
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || picture.Bounds().Empty() {
		return nil, "", errors.New(i18n.English("the image is damaged"))
	}
	turn := orientation(data)
	if format != "bmp" && turn == 1 && len(data) <= maxImageBytes && max(size.Width, size.Height) <= maxSide {
		return data, format, nil
	}
	var out bytes.Buffer
	// A screenshot's text stays sharp in a PNG.
	if picture = redraw(picture, turn); format != "jpeg" {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxImageBytes {
			return out.Bytes(), "png", err
		}
	}
	for quality := 85; out.Len() == 0 || out.Len() > maxImageBytes; quality -= 25 {
		out.Reset()
		if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality}); err != nil {
			return nil, "", err
		}
	}
	return out.Bytes(), "jpeg", nil
}

// redraw returns a picture upright, on white, and within maxSide.
func redraw(picture image.Image, orientation int) image.Image {
	from := picture.Bounds()
	scale := min(1, maxSide/float64(max(from.Dx(), from.Dy())))
	width, height := max(int(float64(from.Dx())*scale+0.5), 1), max(int(float64(from.Dy())*scale+0.5), 1)
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(scaled, scaled.Bounds(), image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(scaled, scaled.Bounds(), picture, from, draw.Over, nil)
	if orientation == 1 {
		return scaled
	}
	w, h := float64(width), float64(height)
	if orientation > 4 {
		width, height = height, width
	}
	upright := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.NearestNeighbor.Transform(upright, []f64.Aff3{
		2: {-1, 0, w, 0, 1, 0}, 3: {-1, 0, w, 0, -1, h}, 4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0}, 6: {0, -1, h, 1, 0, 0}, 7: {0, -1, h, -1, 0, w}, 8: {0, 1, 0, -1, 0, w},
	}[orientation], scaled, scaled.Bounds(), draw.Src, nil)
	return upright
}

// orientation returns the Exif orientation of a photograph, from 1 (upright) to
// 8. A camera stores the pixels as its sensor lay, and models do not read Exif.
func orientation(data []byte) int {
	_, tiff, found := bytes.Cut(data[:min(len(data), 128<<10)], []byte("Exif\x00\x00"))
	if !found || len(tiff) < 8 || !bytes.HasPrefix(data, []byte("\xff\xd8")) {
		return 1
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff))):]
	for i := 0; 2+12*(i+1) <= len(directory) && i < int(order.Uint16(directory)); i++ {
		entry := directory[2+12*i:]
		if value := int(order.Uint16(entry[8:])); order.Uint16(entry) == 0x0112 && value >= 1 && value <= 8 {
			return value
		}
	}
	return 1
}
