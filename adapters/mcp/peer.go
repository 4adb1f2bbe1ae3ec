package mcp

import (
	"errors"
	"net"
	"os"
)

// ownPeer returns the process at the other end of a socket, if it is this user's.
func ownPeer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	if failed := raw.Control(func(fd uintptr) { pid, uid, err = peerCredentials(int(fd)) }); failed != nil {
		return 0, failed
	}
	if err == nil && uid != os.Geteuid() {
		err = errors.New("the other end of the socket is another user's process")
	}
	return pid, err
}

// runsUnder reports whether pid is ancestor or one of its descendants.
func runsUnder(pid, ancestor int) bool {
	const deepest = 1000 // pids that are reused on the way could make a loop
	for depth := 0; pid > 0 && depth < deepest; depth++ {
		if pid == ancestor {
			return true
		}
		pid = parentOf(pid)
	}
	return false
}
