package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// collectLate puts off the first garbage collection until the heap has 64 MB.
// A plan keeps most of what it allocates, so early collections free little.
// Later ones let the heap grow by percent.
func collectLate(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(1600) // of the runtime's least heap, 4 MB
		runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, percent)
	}
}
