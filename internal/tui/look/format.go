package look

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"suna/internal/llm"
)

// Count abbreviates a number: 950, 12.3k, 128k, 1.2M.
func Count(n int) string {
	short := func(value float64, unit string) string {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
	}
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 100_000:
		return short(float64(n)/1e3, "k")
	case n < 1_000_000:
		return strconv.Itoa(n/1000) + "k"
	}
	return short(float64(n)/1e6, "M")
}

// Money writes a cost in US dollars, or "" for one that is unknown.
func Money(cost *float64) string {
	switch {
	case cost == nil:
		return ""
	case *cost > 0 && *cost < 0.01:
		return fmt.Sprintf("$%.4f", *cost)
	}
	return fmt.Sprintf("$%.2f", *cost)
}

// Took writes a duration to the precision that a reader cares about.
func Took(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Ago says how long ago something was.
func (l Look) Ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return l.T("just now")
	case since < time.Hour:
		return l.T("%d min ago", int(since.Minutes()))
	case since < 24*time.Hour:
		return l.T("%d h ago", int(since.Hours()))
	}
	return t.Local().Format(time.DateOnly)
}

// Tokens writes out a usage.
func (l Look) Tokens(u llm.Usage) string {
	if u.Cached == 0 {
		return l.T("%s in, %s out", Count(u.Input), Count(u.Output))
	}
	return l.T("%s in (%s cached), %s out", Count(u.Input), Count(u.Cached), Count(u.Output))
}

// Tilde writes a path below the home folder with a ~.
func Tilde(path, home string) string {
	if rest, ok := strings.CutPrefix(path, home); ok && home != "" && (rest == "" || rest[0] == filepath.Separator) {
		return "~" + rest
	}
	return path
}
