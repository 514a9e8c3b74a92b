package pgwire

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// checkWidth refuses more columns or parameters than a message can count.
func checkWidth(n int, what string) error {
	if n > math.MaxUint16 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the statement has %d %s, and the protocol allows %d", n, what, math.MaxUint16)
	}
	return nil
}

func declaredTypes(oids []uint32) ([]types.Type, error) {
	declared := make([]types.Type, len(oids))
	for i, oid := range oids {
		t, ok := types.ByOID(oid)
		if !ok {
			return nil, sqlerr.Unsupported("the type of parameter $%d (OID %d)", i+1, oid)
		}
		declared[i] = t
	}
	return declared, nil
}

// binaryFormats reports which of n values are in binary. No codes means that all
// are text, and a single code applies to all.
func binaryFormats(codes []int16, n int, what string) ([]bool, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, violation("bind message has %d formats for %d %s", len(codes), n, what)
	}
	formats := make([]bool, n)
	for i := 0; i < n && len(codes) > 0; i++ {
		code := codes[i%len(codes)]
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
		formats[i] = code == pgproto3.BinaryFormat
	}
	return formats, nil
}

// decodeParams returns values that share no memory with the message.
func decodeParams(params []types.Type, codes []int16, encoded [][]byte, zone datetime.Zone) ([]types.Value, error) {
	formats, err := binaryFormats(codes, len(params), "parameters")
	if err != nil {
		return nil, err
	}
	values := make([]types.Value, len(params))
	for i, t := range params {
		v := &values[i]
		v.Type = t
		switch {
		case encoded[i] == nil:
			v.Null = true
		case formats[i]:
			v.Raw, err = t.ParseBinary(nil, encoded[i])
		default:
			v.Raw, err = t.InZone(zone).ParseText(nil, encoded[i])
		}
		if err != nil {
			e := sqlerr.From(err)
			if e.Detail == "" {
				e = e.WithDetail("The value is parameter $%d.", i+1)
			}
			return nil, e
		}
	}
	return values, nil
}

// rowDescription describes the columns, or says that there are no rows.
func rowDescription(fields []types.Field, formats []bool) pgproto3.BackendMessage {
	if fields == nil {
		return &pgproto3.NoData{}
	}
	columns := make([]pgproto3.FieldDescription, len(fields))
	for i, field := range fields {
		t := field.Type
		if t == types.Unknown {
			t = types.Text
		}
		column := pgproto3.FieldDescription{Name: []byte(wireString(field.Name)), DataTypeOID: t.OID(), DataTypeSize: -1, TypeModifier: -1}
		if t.Width() > 0 {
			column.DataTypeSize = int16(t.Width())
		}
		if formats[i] {
			column.Format = pgproto3.BinaryFormat
		}
		columns[i] = column
	}
	return &pgproto3.RowDescription{Fields: columns}
}

// appendDataRow appends one row of the first len(formats) columns:
//
//	'D'  int32 length  int16 columns  { int32 length, -1 for NULL  bytes }...
//
// Each value is encoded in place, and its length is filled in afterwards. If
// one cannot be, out is returned as it was.
func appendDataRow(out []byte, columns []*batch.Column, row int, formats []bool, zone datetime.Zone) ([]byte, error) {
	start := len(out) + 1
	out = binary.BigEndian.AppendUint16(append(out, 'D', 0, 0, 0, 0), uint16(len(formats)))
	for i, isBinary := range formats {
		column, at := columns[i], len(out)
		out = append(out, 0xff, 0xff, 0xff, 0xff)
		switch {
		case column.IsNull(row):
			continue
		case isBinary:
			if err := column.Type().CheckBinary(column.Raw(row)); err != nil {
				return out[:start-1], err
			}
			out = column.Type().AppendBinary(out, column.Raw(row))
		default:
			var err error
			if out, err = column.Type().InZone(zone).Print(out, column.Raw(row)); err != nil {
				return out[:start-1], err
			}
		}
		binary.BigEndian.PutUint32(out[at:], uint32(len(out)-at-4))
	}
	binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start))
	return out, nil
}
