package handlers

import (
	"bytes"
	"cmp"
	"io/fs"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

// ManualPages serve the manual to anyone. A page's address is its file's path, so that its relative links hold.
type ManualPages struct{ Files fs.FS }

// Mount adds the pages' route.
func (p ManualPages) Mount(e *echo.Echo) { e.GET(views.ManualPath+"*", p.show) }

func (p ManualPages) show(c echo.Context) error {
	name := cmp.Or(c.Param("*"), "README.md")
	source, err := fs.ReadFile(p.Files, name)
	if err != nil {
		return models.ErrNotFound
	}
	if path.Ext(name) != ".md" {
		http.ServeFileFS(c.Response(), c.Request(), p.Files, name)
		return nil
	}
	manual, err := renderManual(source)
	if err != nil {
		return err
	}
	return page.Render(c, http.StatusOK, views.ManualPage(manual))
}

func renderManual(source []byte) (manual views.Manual, _ error) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := markdown.Parser().Parse(text.NewReader(source))
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		heading, is := node.(*ast.Heading)
		if !is || heading.Level > 2 {
			continue
		}
		title := string(bytes.ReplaceAll(heading.Lines().Value(source), []byte("`"), nil))
		if id, _ := heading.AttributeString("id"); heading.Level == 2 {
			manual.Sections = append(manual.Sections, views.Option{Value: string(id.([]byte)), Label: title})
		} else {
			manual.Title = title
		}
	}
	var html bytes.Buffer
	err := markdown.Renderer().Render(&html, source, document)
	manual.HTML = html.String()
	return manual, err
}
