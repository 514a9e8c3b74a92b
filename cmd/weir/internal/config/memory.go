package config

import (
	"fmt"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A cgroup's limit was set for this process, which takes most of it and leaves
// the rest to the page cache. A machine is likely to be running other things.
const (
	cgroupShare  = 0.8
	machineShare = 0.5
)

// Memory returns the memory that the server is to use: what was asked for, or a
// share of what there is if that is zero. It is never less than least.
func Memory(asked, least Size) (Size, error) {
	if asked == 0 {
		// Each is zero where it is unlimited or cannot be found out.
		cgroup, _ := memlimit.FromCgroup()
		machine, _ := memlimit.FromSystem()
		return max(share(cgroup, machine), least), nil
	}
	if asked < least {
		return 0, fmt.Errorf("--memory must be at least %v, and %d bytes is less", least, asked)
	}
	return asked, nil
}

func share(cgroup, machine uint64) Size {
	if cgroup != 0 && (machine == 0 || cgroup < machine) {
		return Size(float64(cgroup) * cgroupShare)
	}
	return Size(float64(machine) * machineShare)
}
