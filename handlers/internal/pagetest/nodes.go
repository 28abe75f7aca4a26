package pagetest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

func textOf(node *html.Node) string {
	var words []string
	for n := range node.Descendants() {
		if n.Type == html.TextNode {
			words = append(words, strings.Fields(n.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func has(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// valueOf gives an input's value, or a choice's selected option, else its first.
func valueOf(field *html.Node) string {
	if field.Data == "textarea" && field.FirstChild != nil {
		return strings.ReplaceAll(field.FirstChild.Data, "\n", "\r\n")
	}
	chosen := field
	for n := range field.Descendants() {
		if n.Data == "option" && (chosen == field || has(n, "selected")) {
			chosen = n
		}
	}
	return attribute(chosen, "value")
}

// valuesOf gives what a form would send. A box that is not ticked has its name there, with no value.
func valuesOf(form *html.Node) url.Values {
	values := url.Values{}
	for n := range form.Descendants() {
		if !has(n, "name") || n.Data == "button" {
			continue
		}
		name, kind := attribute(n, "name"), attribute(n, "type")
		switch {
		case kind != "radio" && kind != "checkbox":
			values.Set(name, valueOf(n))
		case has(n, "checked"):
			values.Add(name, cmp.Or(valueOf(n), "on"))
		case !values.Has(name):
			values[name] = nil
		}
	}
	return values
}
