package undo

import (
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/snappy"

	"suna/internal/i18n"
)

// A batch is as much content as is held in memory at once.
const (
	batchFiles = 1024
	batchBytes = 16 << 20
)

// firstBatch returns how many items make the first batch.
func firstBatch[T any](items []T, content func(T) state) int {
	var size int64
	for i, item := range items {
		if size += content(item).size; i+1 == batchFiles || size >= batchBytes {
			return i + 1
		}
	}
	return len(items)
}

func (c *change) result() state { return c.after }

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
		batch := changes[:firstBatch(changes, (*change).result)]
		changes = changes[len(batch):]
		packed := make([][]byte, len(batch))
		var reading sync.WaitGroup
		share := 1 + len(batch)/min(runtime.GOMAXPROCS(0), 8)
		for first := 0; first < len(batch); first += share {
			reading.Go(func() {
				at := p.disk.cursor()
				defer at.close()
				for i := first; i < min(first+share, len(batch)); i++ {
					c := batch[i]
					if content, err := at.read(c.path, &c.after); err == nil && c.after.hash != c.before.hash {
						packed[i] = snappy.Encode(nil, content)
					}
				}
			})
		}
		reading.Wait()
		for i, data := range packed {
			if data != nil {
				tx.exec("INSERT OR IGNORE INTO blobs VALUES (?, ?)", batch[i].after.hash[:], data)
				p.copied += int64(len(data))
			}
		}
	}
}

// copies are compressed contents by hash, or why they could not be read.
type copies struct {
	packed map[hash][]byte
	err    error
}

// copiesOf reads the copies of some states in one transaction.
func (s *Store) copiesOf(states ...state) copies {
	c := copies{packed: map[hash][]byte{}}
	c.err = s.transact(func(tx *transaction) {
		for _, of := range states {
			if of.hasContent() && c.packed[of.hash] == nil {
				var packed []byte
				tx.get(&packed, "SELECT data FROM blobs WHERE hash = ?", of.hash[:])
				c.packed[of.hash] = packed
			}
		}
	})
	return c
}

// content returns a state's content, having checked it.
func (c copies) content(of state) ([]byte, error) {
	if c.err != nil {
		return nil, c.err
	}
	content, err := snappy.Decode(nil, c.packed[of.hash])
	if err != nil || sha256.Sum256(content) != of.hash {
		return nil, errors.New(i18n.English("its copy is missing or damaged"))
	}
	return content, nil
}
