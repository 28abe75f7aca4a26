package session

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/models"
)

var placeholder = regexp.MustCompile(`\{\{([a-z0-9_]+)\}\}`)

// Connect gives the instructions for someone with a login, which may be empty, at the head's site. They hold the
// session's credentials. Where the site has a login host, it adds a tunnel, and the instructions to follow through that.
func (s *Session) Connect(login string) map[string]string {
	values := maps.Clone(s.published())
	if values == nil {
		return nil
	}
	at := s.units[0].site.Settings.Sessions
	values["certificate"], values["key"], values["token"] = strings.TrimSpace(s.Keys.Certificate), strings.TrimSpace(s.Keys.Key), s.Keys.Token
	connect := map[string]string{}
	for name, text := range s.Recipe.Connect {
		if filled, complete := fill(text, values); complete {
			connect[name] = filled
		}
	}
	if at.LoginHost == "" || values["address"] == "" || values["port"] == "" {
		return connect
	}
	connect["tunnel"] = fmt.Sprintf("ssh -N -L %s:%s:%[1]s %[3]s", values["port"], values["address"], strings.TrimPrefix(login+"@", "@")+at.LoginHost)
	values["address"] = "127.0.0.1"
	for name, text := range s.Recipe.Connect {
		if filled, complete := fill(text, values); complete && filled != connect[name] {
			connect[name+"_tunnelled"] = filled
		}
	}
	return connect
}

// fill reports false for an instruction that needs what was not published, and so is for another kind of site.
func fill(text string, values map[string]string) (filled string, complete bool) {
	complete = true
	filled = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, found := values[strings.Trim(match, "{}")]
		complete = complete && found
		return value
	})
	return filled, complete
}

// HeadSite gives the ID of the site where the master runs.
func (s *Session) HeadSite() models.ID {
	if len(s.units) == 0 {
		return 0
	}
	return s.units[0].site.ID
}
