package server

import (
	"fmt"
	"os"
)

// Kafka returns the broker that scripts/servers started.
func Kafka() (string, error) { return address("WEIR_TEST_KAFKA") }

// Postgres returns the URL of the PostgreSQL that scripts/servers started.
func Postgres() (string, error) { return address("WEIR_TEST_POSTGRES") }

// Etcd returns the etcd that scripts/servers started.
func Etcd() (string, error) { return address("WEIR_TEST_ETCD") }

// S3 returns the bucket that scripts/servers made, as a location.
func S3() (string, error) { return address("WEIR_TEST_S3") }

func address(variable string) (string, error) {
	if address := os.Getenv(variable); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("%s is not set: run through `make bench` or `scripts/servers run`", variable)
}
