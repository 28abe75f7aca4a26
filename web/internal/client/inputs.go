package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
)

// input is one file to send, with its path below the inputs' folder.
type input struct {
	local, name string
	size        int64
}

// nameInputs gives the request the names that they will have in the run's folder.
func (f *requestFlags) nameInputs(_ *session, r *wire.BookingRequest) error {
	r.Inputs = nil
	for _, given := range f.Inputs {
		whole, err := filepath.Abs(given)
		if err == nil {
			_, err = os.Stat(given)
		}
		if err != nil {
			return fail(exitInvalid, "--input: %s", err)
		}
		r.Inputs = append(r.Inputs, filepath.Base(whole))
	}
	return nil
}

// sendInputs uploads them to the site that the request would get, and keeps the request to that.
// Their folder follows from the key, so that a repeat is the same request.
func (f *requestFlags) sendInputs(ctx context.Context, s *session, r *wire.BookingRequest, key string) error {
	if r.Inputs == nil {
		return nil
	}
	var files []input
	for i, given := range f.Inputs {
		found, err := filesIn(given, r.Inputs[i])
		if err != nil {
			return fail(exitInvalid, "--input: %s", err)
		}
		files = append(files, found...)
	}
	site, err := s.siteForInputs(ctx, r)
	if err != nil {
		return err
	}
	folder := fmt.Sprintf("%s/%.6x", models.InputsFolder, sha256.Sum256([]byte(key)))
	for i := range r.Inputs {
		r.Inputs[i] = folder + "/" + r.Inputs[i]
	}
	return s.upload(ctx, "/sites/"+url.PathEscape(site)+"/files/"+folder, files)
}

// filesIn follows links to files, and refuses what cannot be sent rather than leave it out.
func filesIn(root, name string) (files []input, _ error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(local string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(local)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is neither a file nor a link to one", local)
		}
		below, err := filepath.Rel(root, local)
		files = append(files, input{local, path.Join(name, filepath.ToSlash(below)), info.Size()})
		return err
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s has no files in it", root)
	}
	return files, err
}

// siteForInputs also has the request checked, before anything is sent.
func (s *session) siteForInputs(ctx context.Context, r *wire.BookingRequest) (string, error) {
	question := *r
	var found wire.OfferList
	_, err := s.call(ctx, call{method: http.MethodPost, path: "/offers", body: &question}, &found)
	if f, failed := errors.AsType[*failure](err); failed && f.problem != nil && len(f.problem.Errors) == 1 && f.problem.Errors[0].Field == "inputs" {
		// Several sites may take inputs, and none has been named.
		question.Inputs = nil
		if _, again := s.call(ctx, call{method: http.MethodPost, path: "/offers", body: &question}, &found); again == nil && len(found.Offers) > 0 && r.Parts[0].Site == "" {
			r.Parts[0].Site = found.Offers[0].Parts[0].Site
			return s.siteForInputs(ctx, r)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(found.Offers) == 0:
		return "", fail(exitRefused, "no slot would work; see berth offers")
	}
	return cmp.Or(r.Parts[0].Site, found.Offers[0].Parts[0].Site), nil
}

func (s *session) upload(ctx context.Context, folder string, files []input) error {
	var size int64
	for _, file := range files {
		size += file.size
	}
	bar := progress("Sending inputs", size)
	defer func() { _ = bar.Close() }()
	for _, file := range files {
		address := folder + (&url.URL{Path: "/" + file.name}).EscapedPath()
		err := s.uploadOne(ctx, address, file, bar)
		// Many small files can meet the portal's rate limit.
		for try := 1; try < tries && isUnreachable(err) && pause(ctx, time.Second); try++ {
			err = s.uploadOne(ctx, address, file, io.Discard)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isUnreachable(err error) bool {
	f, failed := errors.AsType[*failure](err)
	return failed && f.code == exitUnreachable
}

func (s *session) uploadOne(ctx context.Context, address string, file input, sent io.Writer) error {
	content, err := os.Open(file.local)
	if err != nil {
		return fail(exitInvalid, "--input: %s", err)
	}
	defer func() { _ = content.Close() }()
	r, err := s.request(ctx, http.MethodPut, address, io.TeeReader(content, sent))
	if err != nil {
		return err
	}
	response, err := s.transfer(r)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
