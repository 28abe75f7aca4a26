package sheet

import (
	"archive/zip"
	"bytes"
	"io"

	"github.com/xuri/excelize/v2"
)

func damaged() error {
	return unusable("this is not an .xlsx workbook, or it is damaged: save it again as .xlsx, or as CSV UTF-8")
}

// openWorkbook reads the one visible sheet that has a header.
func openWorkbook(content []byte, columns []Column) (*File, error) {
	if err := checkUnpackedSize(content); err != nil {
		return nil, err
	}
	// With both limits alike, nothing is unpacked to disk.
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: int64(maxUnpacked), UnzipXMLSizeLimit: int64(maxUnpacked)})
	if err != nil {
		return nil, damaged()
	}
	defer func() { _ = book.Close() }()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, damaged()
	}
	if len(book.GetSheetList()) > maxSheets {
		return nil, unusable("the workbook has more than %d sheets: copy the one that is meant into a new workbook", maxSheets)
	}
	var best *header
	var rest source
	var bestName string
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		next, err := sheetRecords(book, name)
		if err != nil {
			return nil, err
		}
		h, err := findHeader(next, columns)
		switch {
		case err != nil:
			return nil, err
		case best != nil && best.complete() && h.complete():
			return nil, unusable("the sheets %q and %q both have the columns: delete or hide the one that is not meant", bestName, name)
		case best == nil || nearer(best, h) == h:
			best, rest, bestName = h, next, name
		}
	}
	if best == nil {
		return nil, damaged()
	}
	return readRows(rest, best, dialect{from1904: properties.Date1904 != nil && *properties.Date1904})
}

// checkUnpackedSize can trust the archive's own sizes, since reading past one fails.
func checkUnpackedSize(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return damaged()
	}
	room := uint64(maxUnpacked)
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return unusable("the workbook unpacks to more than %s: remove the sheets that are not needed, or save it as CSV UTF-8", maxUnpacked)
		}
		room -= part.UncompressedSize64
	}
	return nil
}

// sheetRecords gives values as they are stored, since a cell's format may round them.
func sheetRecords(book *excelize.File, name string) (source, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, damaged()
	}
	number, merged := 0, mergesOf(book, name)
	return func() (record, error) {
		if !rows.Next() {
			if rows.Error() != nil {
				return record{}, damaged()
			}
			return record{}, io.EOF
		}
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		number++
		if err != nil || number > excelize.TotalRows {
			return record{}, damaged()
		}
		return record{number: number, cells: merged.fill(number, cells)}, nil
	}, nil
}
