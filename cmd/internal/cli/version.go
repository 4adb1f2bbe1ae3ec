package cli

import "runtime/debug"

// release is set by the linker for a release build.
var release string

// version is the release, or else what the Go toolchain recorded: the module's
// version after "go install", or the commit in a checkout.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "(unknown: built without version information)"
}
