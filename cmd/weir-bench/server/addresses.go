package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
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

// Servers listen below the ports of the tests and of scripts/servers, and below those that the
// kernel hands out, one of which could be taken before the server has started.
const firstPort, ports = 7000, 3000

var portsTried atomic.Int64

// freeAddresses takes the ports in turn, from a place that differs between processes.
func freeAddresses(addresses ...*string) error {
	for range ports {
		if len(addresses) == 0 {
			return nil
		}
		next := fmt.Sprint("127.0.0.1:", firstPort+(int64(os.Getpid())*100+portsTried.Add(1))%ports)
		if l, err := net.Listen("tcp", next); err == nil && l.Close() == nil {
			*addresses[0], addresses = next, addresses[1:]
		}
	}
	return errors.New("no port is free on loopback")
}
