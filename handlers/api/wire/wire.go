// Package wire has the JSON of bookings as the API serves it and the command line sends and reads it, and
// its conversion to and from models. It knows nothing of services, HTTP or terminals.
//
// The types' names are those of the schemas in the OpenAPI description. The tags doc, example, enum and the
// bounds are for that description, and the API checks requests against it. The tags name, group, placeholder,
// predictor and help make a field a flag of berth book, and kong:"-" leaves it to the command line to fill in.
package wire
