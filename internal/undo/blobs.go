package undo

import (
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"

	"github.com/klauspost/compress/snappy"
	"golang.org/x/sync/errgroup"

	"suna/internal/i18n"
)

// A batch is as much content as is held in memory at once.
const (
	batchFiles = 1024
	batchBytes = 16 << 20
)

func firstBatch(changes []*change) int {
	var size int64
	for i, c := range changes {
		if size += c.after.size; i+1 == batchFiles || size >= batchBytes {
			return i + 1
		}
	}
	return len(changes)
}

// copyable returns the changes whose content is to be copied: all within the
// limits, the smallest first. used is how much of the Tree limit is taken.
func (l Limits) copyable(changes []change, used int64) []*change {
	var chosen []*change
	var total int64
	for i, c := range changes {
		if c.after.hasContent() && c.after.size <= l.File {
			chosen, total = append(chosen, &changes[i]), total+c.after.size
		}
	}
	if used+total <= l.Tree {
		return chosen
	}
	slices.SortFunc(chosen, func(a, b *change) int { return int(a.after.size - b.after.size) })
	for i, c := range chosen {
		if used += c.after.size; used > l.Tree {
			return chosen[:i]
		}
	}
	return chosen
}

// copyContent stores the content that changes led to, and sets their hashes.
// A file that cannot be read is left without one.
func (p *project) copyContent(tx *transaction, changes []*change) {
	for len(changes) > 0 && tx.err == nil {
		batch := changes[:firstBatch(changes)]
		changes = changes[len(batch):]
		packed := make([][]byte, len(batch))
		var group errgroup.Group
		workers := min(runtime.GOMAXPROCS(0), 8, len(batch))
		for first := range workers {
			group.Go(func() error {
				for i := first; i < len(batch); i += workers {
					c := batch[i]
					if content, err := p.disk.read(c.path, &c.after); err == nil && c.after.hash != c.before.hash {
						packed[i] = snappy.Encode(nil, content)
					}
				}
				return nil
			})
		}
		_ = group.Wait()
		for i, data := range packed {
			if data != nil {
				tx.exec("INSERT OR IGNORE INTO blobs VALUES (?, ?)", batch[i].after.hash[:], data)
				p.copied += int64(len(data))
			}
		}
	}
}

// content returns the copy of a state's content, having checked it.
func (s *Store) content(of state) ([]byte, error) {
	var packed []byte
	if err := s.transact(func(tx *transaction) { tx.get(&packed, "SELECT data FROM blobs WHERE hash = ?", of.hash[:]) }); err != nil {
		return nil, err
	}
	content, err := snappy.Decode(nil, packed)
	if err != nil || sha256.Sum256(content) != of.hash {
		return nil, errors.New(i18n.English("its copy is missing or damaged"))
	}
	return content, nil
}
