package openstack

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth-portal/berth/models"
)

const maxMessage = 400

var (
	markup = regexp.MustCompile(`(?s)<title>.*</title>|<h1>.*</h1>|<[^>]*>`)
	// quotedValue is how the YAML parser repeats what it cannot place, which may be a password.
	quotedValue = regexp.MustCompile("`[^`]*`")
)

// refusal is an answer with an error status, in the service's own words and without its addresses.
type refusal struct {
	gophercloud.ErrUnexpectedResponseCode
}

func (r refusal) Unwrap() error { return r.ErrUnexpectedResponseCode }

func (r refusal) Error() string {
	message := markup.ReplaceAllString(string(r.Body), " ")
	// Each service has its own name for the one key.
	var faults map[string]struct{ Message string }
	if json.Unmarshal(r.Body, &faults) == nil {
		for _, fault := range faults {
			message = fault.Message
		}
	}
	return fmt.Sprintf("%s (HTTP %d)", brief(message), r.Actual)
}

// failed says what was being tried. It gives nil for nil.
func failed(attempt string, err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		err = refusal{answer}
	}
	return fmt.Errorf("%s: %w", attempt, err)
}

// unless treats one status as success.
func unless(status int, err error) error {
	if gophercloud.ResponseCodeIs(err, status) {
		return nil
	}
	return err
}

func unlessGone(err error) error { return unless(http.StatusNotFound, err) }

func brief(message string) string {
	message = strings.Join(strings.Fields(message), " ")
	return models.Clipped(message, maxMessage)
}
