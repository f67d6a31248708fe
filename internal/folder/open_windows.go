package folder

import (
	"os"
	"path/filepath"
)

// open lets other processes replace or remove the file meanwhile, as os.Open does not on Windows.
func open(path string) (*os.File, error) {
	return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
}

// rename moves a file within its folder. Unlike os.Rename, it can replace one that is open.
func rename(from, to string) error {
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Rename(filepath.Base(from), filepath.Base(to))
}
