package session

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The version of PostgreSQL whose behaviour weir follows. Drivers go by it.
const (
	serverVersion = "15.0"
	versionBanner = "PostgreSQL " + serverVersion + " (weir)"
)

const (
	backgroundDDL    = "background_ddl"
	allowHistoryLoss = "allow_history_loss"
	twoPhases        = "enable_two_phase_agg"
	forceTwoPhases   = "force_two_phase_agg"
	lockTimeout      = "lock_timeout"
	maxStaleness     = "max_staleness"
	searchPath       = "search_path"
	tempFileLimit    = "temp_file_limit"
	minMessages      = "client_min_messages"
	statementTimeout = "statement_timeout"
	idleTimeout      = "idle_in_transaction_session_timeout"
)

// setting is a parameter of SET and SHOW.
type setting struct {
	name    string
	initial string
	// reported settings are sent to the client whenever they change.
	reported bool
	// accept returns a value's canonical form, or false if weir cannot honour it.
	// It is nil if the setting cannot be changed.
	accept func(value string) (string, bool)
}

var settings = []setting{
	{allowHistoryLoss, "off", false, boolean},
	{"application_name", "", true, func(v string) (string, bool) { return v, true }},
	{backgroundDDL, "off", false, boolean},
	{"bytea_output", "hex", false, only("hex")},
	{"client_encoding", "UTF8", true, encoding},
	{minMessages, "notice", false, oneOf("debug", "log", "notice", "warning", "error")},
	{"DateStyle", "ISO, MDY", true, only("ISO, MDY", "ISO")},
	{defaultPrefix + deferrable, "off", false, boolean},
	{defaultPrefix + isolation, readCommitted, false, isolationLevel},
	{defaultPrefix + readOnly, "off", true, boolean},
	{twoPhases, "true", false, truth},
	{"extra_float_digits", "1", false, oneOf("1", "2", "3")},
	{forceTwoPhases, "false", false, truth},
	{idleTimeout, "10min", false, durations.accept},
	{"integer_datetimes", "on", true, nil},
	{"IntervalStyle", "postgres", true, only("postgres")},
	{"lc_collate", "C", false, nil},
	{"lc_ctype", "C", false, nil},
	{lockTimeout, "0", false, durations.accept},
	{"max_identifier_length", strconv.Itoa(parser.MaxNameBytes), false, nil},
	{"max_index_keys", strconv.Itoa(binder.MaxColumns), false, nil},
	{maxStaleness, "0", false, durations.accept},
	{"password_encryption", "scram-sha-256", false, only("scram-sha-256")},
	{searchPath, `"$user", public`, false, schemaList},
	{"server_encoding", "UTF8", true, nil},
	{"server_version", serverVersion, true, nil},
	{"server_version_num", "150000", false, nil},
	{"standard_conforming_strings", "on", true, only("on", "true")},
	{statementTimeout, "0", false, durations.accept},
	{tempFileLimit, "64GB", false, sizes.accept},
	{"TimeZone", "UTC", true, timeZone},
	{deferrable, "off", false, boolean},
	{isolation, readCommitted, false, isolationLevel},
	{readOnly, "off", false, boolean},
}

// simplify drops what spellings of a value differ by.
var simplify = strings.NewReplacer(" ", "", "-", "", "_", "", `"`, "", "'", "")

func same(a, b string) bool { return strings.EqualFold(simplify.Replace(a), simplify.Replace(b)) }

func oneOf(values ...string) func(string) (string, bool) {
	return func(v string) (string, bool) {
		v = strings.ToLower(v)
		return v, slices.Contains(values, v)
	}
}

// only accepts one value, under any of its spellings.
func only(spellings ...string) func(string) (string, bool) {
	return func(v string) (string, bool) {
		return spellings[0], slices.ContainsFunc(spellings, func(s string) bool { return same(s, v) })
	}
}

// encoding also takes SQL_ASCII, which asks for no conversion.
func encoding(v string) (string, bool) {
	if same(v, "SQL_ASCII") {
		return "SQL_ASCII", true
	}
	return only("UTF8", "UNICODE")(v)
}

func schemaList(v string) (string, bool) {
	_, ok := parser.SearchPath(v)
	return v, ok
}

func boolean(v string) (string, bool) {
	raw, err := types.Bool.ParseText(nil, []byte(v))
	if err == nil && types.Load[bool](raw) {
		return "on", true
	}
	return "off", err == nil
}

// truth is boolean for RisingWave's settings, which show as true or false.
func truth(v string) (string, bool) {
	v, ok := boolean(v)
	return strconv.FormatBool(v == "on"), ok
}

func (s *session) phases() plan.Phases {
	switch {
	case s.values[forceTwoPhases] == "true":
		return plan.TwoPhases
	case s.values[twoPhases] == "false":
		return plan.OnePhase
	}
	return plan.PhasesAsPlanned
}

func findSetting(name string) (setting, error) {
	names := make([]string, len(settings))
	for i, s := range settings {
		if names[i] = s.name; strings.EqualFold(s.name, name) {
			return s, nil
		}
	}
	err := sqlerr.New(sqlerr.UndefinedObject, "unrecognized configuration parameter %q", name)
	if near := sqlerr.Nearest(name, names); near != "" {
		err = err.WithHint("Perhaps you meant %q.", near)
	}
	return setting{}, err
}

func (s *session) set(name, value string) error {
	if isLoose(name) {
		return s.setLoose(name, value)
	}
	setting, err := findSetting(name)
	if err != nil {
		return err
	}
	if setting.accept == nil {
		return sqlerr.New(sqlerr.CantChangeRuntimeParam, "parameter %q cannot be changed", setting.name)
	}
	canonical, ok := setting.accept(value)
	if !ok && setting.name == "TimeZone" {
		return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": %.200q`, value).
			WithHint("Use an IANA name such as Europe/Berlin, or hours east of UTC.")
	}
	if !ok {
		return sqlerr.Unsupported("%s = %s", setting.name, strconv.Quote(value)).WithHint("It stays %q.", s.values[name])
	}
	if err := s.checkMode(setting.name, canonical); err != nil {
		return err
	}
	s.assign(setting, canonical)
	return nil
}

func (s *session) assign(setting setting, value string) {
	key := strings.ToLower(setting.name)
	if old, had := s.values[key]; setting.reported && (!had || old != value) {
		s.client.ParameterStatus(setting.name, value)
	}
	s.values[key] = value
}

// chosen returns the named setting, or all of them if name is empty.
func chosen(name string) ([]setting, error) {
	if name == "" {
		return settings, nil
	}
	one, err := findSetting(name)
	return []setting{one}, err
}

func (s *session) reset(name string) error {
	if isLoose(name) {
		return s.setLoose(name, s.initial[name])
	}
	list, err := chosen(name)
	if err != nil {
		return err
	}
	if name == "" {
		s.restoreLoose(s.initial)
	}
	for _, setting := range list {
		if !slices.Contains(modes, setting.name) {
			s.assign(setting, s.initial[strings.ToLower(setting.name)])
		} else if name != "" {
			return sqlerr.New(sqlerr.FeatureNotSupported, "parameter %q cannot be reset", name)
		}
	}
	return nil
}

// restore gives some settings the values that they once had.
func (s *session) restore(values map[string]string) {
	for _, setting := range settings {
		if value, ok := values[strings.ToLower(setting.name)]; ok {
			s.assign(setting, value)
		}
	}
	for name, value := range values {
		if isLoose(name) {
			s.values[name] = value
		}
	}
}

// setting returns the value of a setting, whose name is in lower case.
func (s *session) setting(name string) (string, error) {
	if name == twoPhases {
		return strconv.FormatBool(s.phases() != plan.OnePhase), nil
	}
	value, ok := s.values[name]
	if ok || isTuning(name) {
		return value, nil
	}
	_, err := findSetting(name)
	return "", err
}

func (s *session) setAll(list []stmt.Set) error {
	for _, one := range list {
		if err := s.configure(one.Name, one.Local, func() error { return s.set(one.Name, one.Value) }); err != nil {
			return err
		}
	}
	return nil
}

// configure makes a change to the named setting, or to all if name is empty, that
// lasts beyond COMMIT unless it is local.
func (s *session) configure(name string, local bool, change func() error) error {
	old := s.values[name]
	if err := change(); err != nil {
		return err
	}
	switch b := s.block; {
	case b == nil && (local || slices.Contains(modes, name)):
		s.warn("SET LOCAL and SET TRANSACTION can only be used in transaction blocks")
		s.restore(map[string]string{name: old})
	case b == nil:
		s.followDefaults()
	case local:
		if _, hidden := b.hidden[name]; !hidden {
			b.hidden[name] = old
		}
	case name == "":
		clear(b.hidden)
	default:
		delete(b.hidden, name)
	}
	return nil
}
