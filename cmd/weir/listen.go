package main

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/weirdb/weir/cmd/weir/internal/config"
)

func listen(flag string, addr config.Address) (net.Listener, error) {
	listener, err := net.Listen("tcp", string(addr))
	if err != nil {
		return nil, listenError(flag, addr, err)
	}
	return listener, nil
}

// listenError names the address that could not be had, and the flag that sets it.
func listenError(flag string, addr config.Address, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is already in use: stop what listens there, or choose another address with %s", addr, flag)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	}
	return fmt.Errorf("cannot listen on %s (%s): %w", addr, flag, err)
}
