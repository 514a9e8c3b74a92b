package registry

import (
	"net/url"
	"strings"

	"github.com/weirdb/weir/operators/trust"
	"github.com/weirdb/weir/sql/option"
)

// The options of an ENCODE clause that concern a registry.
const (
	OptionURL      = "schema.registry"
	OptionPassword = "schema.registry.password"
	optionUsername = "schema.registry.username"
	optionCA       = "schema.registry.ca_pem_path"
	optionStrategy = "schema.registry.name.strategy"
)

// The ways to name a subject.
const (
	byTopic          = "topic_name_strategy"
	byRecord         = "record_name_strategy"
	byTopicAndRecord = "topic_record_name_strategy"
)

// Unbuilt lists how the options begin that other systems have and weir lacks.
var Unbuilt = []string{"schema.registry.backoff.", "schema.registry.max.", "schema.registry.retries.", "aws."}

// Options say how to reach a registry.
type Options struct {
	servers  []server
	trusted  *trust.Options
	strategy string
	// locked is set if a credential is not known, and fails each request.
	locked error
}

type server struct {
	// base has no credentials, so that errors can quote it.
	base string
	user *url.Userinfo
}

// ReadOptions takes them from a clause, and returns nil if it names no registry.
func ReadOptions(list *option.List) *Options {
	urls, given := list.Lookup(OptionURL)
	username, named := list.Lookup(optionUsername)
	password, guarded := list.Verbatim(OptionPassword)
	o := &Options{trusted: trust.In(list.Credential(optionCA)), strategy: list.Choice([]string{byTopic, byRecord, byTopicAndRecord}, optionStrategy)}
	if !given {
		if named || guarded || o.trusted.FirstGiven()+o.strategy != "" {
			list.Fail(option.Invalid("the options of a schema registry need option %q", OptionURL))
		}
		return nil
	}
	for _, name := range []string{OptionURL, optionUsername, OptionPassword} {
		if _, o.locked = list.Credential(name).Reveal(); o.locked != nil {
			return o
		}
	}
	if guarded && !named {
		list.Fail(option.Invalid("option %q needs option %q", OptionPassword, optionUsername))
	}
	for entry := range strings.SplitSeq(strings.Trim(urls, ", "), ",") {
		u, err := url.Parse(strings.TrimSpace(entry))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery+u.Fragment != "" {
			// It is not quoted, since it may hold a password.
			list.Fail(option.Invalid("option %q is not a list of URLs", OptionURL).WithHint("For example: %s = 'http://localhost:8081'", OptionURL))
			continue
		}
		s := server{user: u.User}
		if named {
			s.user = url.UserPassword(username, password)
		}
		u.User = nil
		s.base = strings.TrimRight(u.String(), "/")
		o.servers = append(o.servers, s)
	}
	return o
}

// Subject returns the subject of a topic's keys or values. Part is "key" or "value", and
// record the full name of their type, which only some strategies need.
func (o *Options) Subject(topic, part, record string) (string, error) {
	switch {
	case o.strategy == "" || o.strategy == byTopic:
		return topic + "-" + part, nil
	case record == "":
		return "", option.Invalid("%s = '%s' needs the name of the %s's type", optionStrategy, o.strategy, part).WithHint("Give it as option message.")
	case o.strategy == byRecord:
		return record, nil
	}
	return topic + "-" + record, nil
}
