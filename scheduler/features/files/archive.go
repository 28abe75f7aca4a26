package files

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// addEntry begins one in an archive. A link has a target.
type addEntry func(name string, info fs.FileInfo, target string) (io.Writer, error)

// WriteTar writes all that is in a folder, by paths from it.
func (i *Item) WriteTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	err := i.walk("", func(name string, info fs.FileInfo, target string) (io.Writer, error) {
		header, err := tar.FileInfoHeader(info, target)
		if err != nil {
			return nil, err
		}
		header.Name = name
		return archive, archive.WriteHeader(header)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// WriteZip is for a desktop, so it puts all in one folder. It does not compress, which would take the portal's cores from others.
func (i *Item) WriteZip(w io.Writer) error {
	archive := zip.NewWriter(w)
	err := i.walk("", func(name string, info fs.FileInfo, target string) (io.Writer, error) {
		header, err := zip.FileInfoHeader(info)
		if err != nil {
			return nil, err
		}
		header.Name = i.Name + "/" + name
		entry, err := archive.CreateHeader(header)
		if err == nil && target != "" {
			_, err = io.WriteString(entry, target)
		}
		return entry, err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// walk follows no link, and passes over sockets, devices and what is deleted meanwhile. Anything
// else that cannot be read is an error, so that an archive never lacks a file unnoticed.
func (i *Item) walk(folder string, add addEntry) error {
	entries, err := i.client.ReadDir(path.Join(i.whole(), folder))
	if folder != "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%q: %w", folder, i.explain(err))
	}
	for _, info := range entries {
		name := path.Join(folder, info.Name())
		switch {
		case info.IsDir():
			if _, err = add(name+"/", info, ""); err == nil {
				err = i.walk(name, add)
			}
		case info.Mode()&fs.ModeSymlink != 0:
			err = i.addLink(name, info, add)
		case info.Mode().IsRegular():
			err = i.addFile(name, info, add)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (i *Item) addLink(name string, info fs.FileInfo, add addEntry) error {
	target, err := i.client.ReadLink(path.Join(i.whole(), name))
	if err == nil {
		_, err = add(name, info, target)
	}
	return err
}

func (i *Item) addFile(name string, info fs.FileInfo, add addEntry) error {
	file, err := i.client.Open(path.Join(i.whole(), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%q: %w", name, i.explain(err))
	}
	defer func() { _ = file.Close() }()
	entry, err := add(name, info, "")
	if err == nil {
		_, err = io.CopyN(entry, newReader(file, info.Size()), info.Size())
	}
	return err
}
