package routes_test

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// roles are the columns of testdata/answers.txt.
var roles = []string{"stranger", "newcomer", "other", "member", "lead", "site-operator", "operator"}

// toSignIn stands in the table for a redirect to the sign-in page.
const toSignIn = "in"

type row struct {
	answers []string
	form    string
}

func readAnswers(t *testing.T) map[string]row {
	text, err := os.ReadFile("testdata/answers.txt")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]row{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			answers, rest := fields[:len(roles)], fields[len(roles):]
			rows[rest[0]+" "+rest[1]] = row{answers, strings.Join(rest[2:], " ")}
		}
	}
	return rows
}

func TestEveryRouteAnswersEveryRoleAsExpected(t *testing.T) {
	expected, p := readAnswers(t), newPortal(t)
	for _, route := range p.running.Routes.Routes() {
		name := route.Method + " " + route.Path
		want, listed := expected[name]
		delete(expected, name)
		if !listed {
			t.Errorf("%s needs a line in testdata/answers.txt", name)
		}
		var answers []string
		for _, role := range roles {
			answer := p.ask(role, route.Method, p.subjects.Replace(route.Path), want.form)
			status := strconv.Itoa(answer.Code)
			if strings.HasPrefix(answer.Header().Get("Location"), "/sign-in?") {
				status = toSignIn
			}
			answers = append(answers, status)
			if !p.changed() {
				continue
			}
			if route.Method == http.MethodGet || status == toSignIn || answer.Code >= http.StatusBadRequest {
				t.Errorf("%s as %s answers %s, but changes what is stored", name, role, status)
			}
			p.restart()
		}
		if !slices.Equal(answers, want.answers) {
			t.Errorf("%s answers %v, want %v", name, answers, want.answers)
		}
	}
	for name := range expected {
		t.Errorf("%s is not a route", name)
	}
}
