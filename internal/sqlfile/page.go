package sqlfile

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
)

// SQLite notices a garbled page only if its structure breaks. So in a checked file each page ends in
// a CRC-32C of its other bytes and its offset, in space that the file's header reserves. Any SQLite
// can read such a file. SQLite itself always sees zeros there, which keeps the log's own sums true.
const (
	pageBytes  = 8192
	stampBytes = 4

	frameHeaderBytes = 24 // before each page in the write-ahead log
	frameBytes       = frameHeaderBytes + pageBytes
)

func pageSum(page []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset>>3), crc32.MakeTable(crc32.Castagnoli), page[:pageBytes-stampBytes])
}

func stampOf(page []byte) []byte { return page[len(page)-stampBytes:] }

func stamp(page []byte, offset int64) {
	binary.BigEndian.PutUint32(stampOf(page), pageSum(page, offset))
}

func stamped(page []byte, offset int64) bool {
	return binary.BigEndian.Uint32(stampOf(page)) == pageSum(page, offset)
}

// blankPage returns the only page of an empty checked file: see https://sqlite.org/fileformat.html.
func blankPage() []byte {
	page := make([]byte, pageBytes)
	copy(page, "SQLite format 3\x00")
	binary.BigEndian.PutUint16(page[16:], pageBytes)
	copy(page[18:], []byte{2, 2, stampBytes, 64, 32, 32})   // write-ahead mode, the reserved bytes, three constants
	binary.BigEndian.PutUint32(page[40:], rand.Uint32()>>2) // the schema's version, which must not be the lost one
	page[47], page[59], page[100] = 4, 1, 13                // the schema's format, UTF-8, a table's leaf
	binary.BigEndian.PutUint16(page[105:], pageBytes-stampBytes)
	return page
}
