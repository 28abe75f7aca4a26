package client

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/posener/complete"
)

// Predictors complete the names and ids that the portal knows, by the predictor tags of the flags.
func Predictors() map[string]complete.Predictor {
	predictors := map[string]complete.Predictor{"bookings": itemsAt("/bookings?mine=true&limit=500&state=" + notOver)}
	for _, things := range []string{"sites", "pools", "images", "datasets", "applications", "contracts", "communities", "maintenance", "waiting-list", "workflows"} {
		predictors[things] = itemsAt("/" + things)
	}
	return predictors
}

// itemsAt gives nothing where it would have to complain or keep the user waiting, and no word that a shell would act on.
func itemsAt(path string) complete.PredictFunc {
	return func(complete.Args) (words []string) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		var list struct{ Items []struct{ ID, Name string } }
		if l, err := currentLogin(); err == nil {
			_, _ = newPortal(l).call(ctx, call{method: http.MethodGet, path: path}, &list)
		}
		for _, item := range list.Items {
			if word := cmp.Or(item.ID, item.Name); plainWord.MatchString(word) {
				words = append(words, word)
			}
		}
		return words
	}
}
