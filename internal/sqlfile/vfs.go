package sqlfile

import (
	"sync"
	"unsafe"

	"modernc.org/libc"
	codes "modernc.org/sqlite/lib"
)

// Checked is the setting for a file whose pages carry checksums. Every writer of the file must give
// it. A page that fails its check is damage to IsDamage.
const Checked = "vfs=" + checkedVFS

// Both are the system's own VFS with other reads and writes, so locking is as for any file. The
// driver's package vfs will not do, since processes cannot share a write-ahead log through it.
const (
	checkedVFS = "writ-checked"
	// It reads a bad page as a blank one, so that it can be overwritten. It writes only to the log,
	// or folding that back would stamp the blank as sound.
	resettingVFS = "writ-resetting"
)

type (
	openFunc     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	transferFunc = func(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32
	traitsFunc   = func(tls *libc.TLS, file uintptr) int32
)

// SQLite is translated from C: its pointers are integers, and lead to memory that Go does not manage.
func at[T any](pointer uintptr) *T        { return *(**T)(unsafe.Pointer(&pointer)) }
func function[F any](pointer uintptr) F   { return *(*F)(unsafe.Pointer(&pointer)) }
func pointerTo[F any](topLevel F) uintptr { return *(*uintptr)(unsafe.Pointer(&topLevel)) }

// forever copies a value that holds no Go pointer to where SQLite may keep it.
func forever[T any](tls *libc.TLS, value T) uintptr {
	pointer := libc.Xmalloc(tls, libc.Tsize_t(unsafe.Sizeof(value)))
	*at[T](pointer) = value
	return pointer
}

type vfs struct {
	codes.Tsqlite3_vfs
	system    uintptr
	resetting bool
}

var registerVFS = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	system := codes.Xsqlite3_vfs_find(tls, 0)
	for _, name := range []string{checkedVFS, resettingVFS} {
		v := vfs{*at[codes.Tsqlite3_vfs](system), system, name == resettingVFS}
		v.FzName, _ = libc.CString(name) // only memory can fail
		v.FxOpen = pointerTo[openFunc](openFile)
		codes.Xsqlite3_vfs_register(tls, forever(tls, v), 0)
	}
})

// A kind of file has one table of methods.
type kind struct {
	system         codes.Tsqlite3_io_methods
	log, resetting bool
}

type methods struct {
	codes.Tsqlite3_io_methods
	kind
}

var tables sync.Map // of pointers to methods, by kind

func kindOf(file uintptr) *kind { return &at[methods](at[codes.Tsqlite3_file](file).FpMethods).kind }

func openFile(tls *libc.TLS, self, name, file uintptr, flags int32, outFlags uintptr) int32 {
	v := at[vfs](self)
	code := function[openFunc](at[codes.Tsqlite3_vfs](v.system).FxOpen)(tls, v.system, name, file, flags, outFlags)
	if code != codes.SQLITE_OK || flags&(codes.SQLITE_OPEN_MAIN_DB|codes.SQLITE_OPEN_WAL) == 0 {
		return code
	}
	opened := at[codes.Tsqlite3_file](file)
	k := kind{*at[codes.Tsqlite3_io_methods](opened.FpMethods), flags&codes.SQLITE_OPEN_WAL != 0, v.resetting}
	table, known := tables.Load(k)
	if !known {
		m := methods{k.system, k}
		m.FxRead, m.FxWrite, m.FxDeviceCharacteristics = pointerTo[transferFunc](readFile), pointerTo[transferFunc](writeFile), pointerTo[traitsFunc](fileTraits)
		table, _ = tables.LoadOrStore(k, forever(tls, m))
	}
	opened.FpMethods = table.(uintptr)
	return code
}

// fileTraits makes SQLite read whole pages only.
func fileTraits(tls *libc.TLS, file uintptr) int32 {
	return function[traitsFunc](kindOf(file).system.FxDeviceCharacteristics)(tls, file) &^ codes.SQLITE_IOCAP_SUBPAGE_READ
}

func readFile(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32 {
	k, data := kindOf(file), unsafe.Slice(at[byte](buffer), size)
	if !k.log && offset == 0 && size < pageBytes {
		// This look at the header sets the size of pages and their reserved bytes, also for a new file.
		copy(data, blankPage())
		return codes.SQLITE_OK
	}
	code := function[transferFunc](k.system.FxRead)(tls, file, buffer, size, offset)
	switch {
	case code != codes.SQLITE_OK && code != codes.SQLITE_IOERR_SHORT_READ:
	case size == pageBytes && stamped(data, offset), size == frameBytes && stamped(data[frameHeaderBytes:], offset+frameHeaderBytes):
		clear(stampOf(data))
	case size == frameBytes: // the log is being recovered, and SQLite's own sum must fail so that it ends here
		stampOf(data)[0] = 1
	case size == pageBytes && k.resetting:
		copy(data, blankPage())
		return codes.SQLITE_OK
	case size == pageBytes:
		return codes.SQLITE_CORRUPT
	}
	return code
}

func writeFile(tls *libc.TLS, file, buffer uintptr, size int32, offset int64) int32 {
	k := kindOf(file)
	if !k.log && (k.resetting || size != pageBytes) {
		return codes.SQLITE_IOERR_WRITE
	}
	if size == pageBytes {
		page := unsafe.Slice(at[byte](buffer), size)
		stamp(page, offset)
		defer clear(stampOf(page))
	}
	return function[transferFunc](k.system.FxWrite)(tls, file, buffer, size, offset)
}
