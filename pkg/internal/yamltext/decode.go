package yamltext

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

// Decode fills a Kubernetes API type made of structs, slices, strings and integers.
// A YAML library would turn 010 into 8 and "on" into true on the way.
func Decode[T any](v Value) (T, error) {
	var result T
	err := decode(v, reflect.ValueOf(&result).Elem())
	return result, err
}

func decode(v Value, target reflect.Value) error {
	if v.Kind == Empty {
		return nil
	}
	mismatch := func(wanted string) error {
		return errors.Errorf("%sfound %s; write %s", Field{Line: v.Line}.Where(), v, wanted)
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return decode(v, target.Elem())
	case reflect.String:
		if v.Kind != Scalar {
			return mismatch("a single value")
		}
		target.SetString(v.Text)
	case reflect.Int32, reflect.Int64:
		number, err := strconv.ParseInt(v.Text, 10, target.Type().Bits())
		if err != nil {
			return mismatch("a whole number")
		}
		target.SetInt(number)
	case reflect.Slice:
		if v.Kind != List {
			return mismatch("a list")
		}
		target.Set(reflect.MakeSlice(target.Type(), len(v.Items), len(v.Items)))
		for i, item := range v.Items {
			if err := decode(item, target.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Map:
		entries, err := v.Strings()
		if err != nil {
			return err
		}
		target.Set(reflect.ValueOf(entries))
	default:
		return decodeStruct(v, target)
	}
	return nil
}

func decodeStruct(v Value, target reflect.Value) error {
	names := make([]string, target.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(target.Type().Field(i).Tag.Get("json"), ",")
	}
	fields, err := v.Named(names...)
	if err != nil {
		return err
	}
	for i, name := range names {
		if err := decode(fields[name].Value, target.Field(i)); err != nil {
			return err
		}
	}
	return nil
}
