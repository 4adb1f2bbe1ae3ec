//go:build !skmcpfaults

package txn

func injectedFault() error { return nil }
