package client

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/berth-portal/berth/models"
)

// DecimalNumbers has a parser read 010 as ten. Its own way is Go's, in which that is octal.
func DecimalNumbers() kong.Option {
	return kong.TypeMapper(reflect.TypeFor[int](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		token, err := ctx.Scan.PopValue("number")
		if err != nil {
			return err
		}
		n, err := strconv.Atoi(token.String())
		if err != nil {
			return fmt.Errorf("%q cannot be read: write a whole number without separators, such as 1000", token.String())
		}
		target.SetInt(int64(n))
		return nil
	}))
}

// PartsOfGPUs has a parser read 1/4, as the portal writes it.
func PartsOfGPUs() kong.Option {
	return kong.NamedMapper("gpus", kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		token, err := ctx.Scan.PopValue("number")
		if err != nil {
			return err
		}
		count, err := models.ParseGPUCount(token.String())
		target.Set(reflect.ValueOf(new(float64(count))))
		return err
	}))
}
