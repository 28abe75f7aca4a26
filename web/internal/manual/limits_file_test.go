package manual_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/formats/lmstat"
	"github.com/berth-portal/berth/scheduler/pure/replay"
)

const (
	hostHeader = "name,cores,memory"
	job        = "1 0 0 1 1 -1 -1 1 1 -1 1 1 1 1 1 1 -1 -1\n"
)

func previewOnly(*display.Import) bool { return false }

func importing(file func(n int) string) probe {
	return probe{costly: true, try: func(w *world, n int) error {
		return must.ErrorOf(w.Sites.ImportHosts(w.t.Context(), models.System(), "north", strings.NewReader(file(n)), previewOnly))
	}}
}

// repeated reads as a text over and over, to n bytes.
func repeated(text string, n int) io.Reader {
	block := strings.Repeat(text, 1<<20/len(text))
	var blocks []io.Reader
	for size := 0; size < n; size += len(block) {
		blocks = append(blocks, strings.NewReader(block))
	}
	return io.LimitReader(io.MultiReader(blocks...), int64(n))
}

var fileProbes = map[string]probe{
	"A spreadsheet": importing(text),
	"Rows in it":    importing(func(n int) string { return hostHeader + strings.Repeat("\nn,1,1GiB", n) }),
	"Columns in it": importing(func(n int) string { return hostHeader + "\nn,1,1GiB" + strings.Repeat(",x", n-3) }),
	"A workbook, unpacked": importing(func(n int) string {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		must.Get(io.Copy(must.Get(archive.Create("xl/workbook.xml")), repeated(" ", n)))
		must.Get(0, archive.Close())
		return packed.String()
	}),
	"Sheets in it": importing(func(n int) string {
		book := excelize.NewFile()
		for _, name := range numbered("More%d", n-1) {
			must.Get(book.NewSheet(name))
		}
		return must.Get(book.WriteToBuffer()).String()
	}),
	"Members in an import": {costly: true, try: func(w *world, n int) error {
		file := strings.NewReader("email\n" + strings.Join(numbered("m%d@example.org", n), "\n"))
		return must.ErrorOf(usage.New(w.Store, w.Calendar).ImportMembers(w.t.Context(), w.actor("lead@example.org"), "physics", file, time.UTC, previewOnly))
	}},
	"A licence server's output": {costly: true, try: func(_ *world, n int) error { return must.ErrorOf(lmstat.Parse(repeated("\n", n))) }},
	"A job log that is uploaded": {costly: true, try: func(w *world, n int) error {
		req := comparisons.Request{File: repeated(job, n), FileName: "log.swf", Policies: models.Policies()}
		return must.ErrorOf(w.Comparisons.Ask(w.t.Context(), w.actor("operator@example.org"), req))
	}},
	"A line of a job log": {costly: true, try: func(_ *world, n int) error {
		return must.ErrorOf(replay.Read(strings.NewReader(fmt.Sprint(";", text(n-1))), 1))
	}},
	"Usable jobs in a log": {costly: true, try: func(_ *world, n int) error { return must.ErrorOf(replay.Read(repeated(job, n*len(job)), 1)) }},
}
