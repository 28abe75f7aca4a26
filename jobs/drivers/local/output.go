package local

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/berth-portal/berth/models"
)

const (
	// outputShown is how much of the end of each process's output is reported.
	outputShown = 16 << 10
	// outputKept is the size at which the file is cut back to that end, so that a chatty process cannot fill the disk.
	outputKept = 16 << 20
)

func (p process) outputPath() string { return p.path + ".output" }

func (p process) output() (string, error) {
	file, err := os.OpenFile(p.outputPath(), os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	end, err := io.ReadAll(io.NewSectionReader(file, max(0, size-outputShown), outputShown))
	if err == nil && size > outputKept {
		if err = file.Truncate(0); err == nil {
			_, err = file.Write(end)
		}
	}
	return models.Storable(string(end)), err
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}
