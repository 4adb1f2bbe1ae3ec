package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// quartile returns the time in milliseconds below which n quarters of the runs lie.
func (t *trial) quartile(n int) float64 {
	sorted := slices.Sorted(slices.Values(t.times))
	return float64(sorted[(len(sorted)-1)*n/4]) / float64(time.Millisecond)
}

func (t *trial) median() float64 { return t.quartile(2) }

func (t *trial) String() string {
	if t == nil {
		return ""
	}
	digits := 1
	if t.median() >= 100 {
		digits = 0
	}
	return fmt.Sprintf("%.*f (%.*f–%.*f) / %d", digits, t.median(), digits, t.quartile(1), digits, t.quartile(3), (t.peak+512)>>10)
}

func row(label string, cell func(servers int) string) {
	cells := []string{label}
	for _, n := range sizes {
		cells = append(cells, cell(n))
	}
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

func printTables(tools []tool, trials []*trial) {
	find := func(tool, job string, servers int) *trial {
		if i := slices.IndexFunc(trials, func(t *trial) bool { return t.tool == tool && t.job == job && t.servers == servers }); i >= 0 {
			return trials[i]
		}
		return nil
	}
	fmt.Println("Median ms (first to third quartile) / peak MiB.")
	for _, job := range []string{noOp, firstApply} {
		fmt.Println()
		row(job, func(n int) string { return fmt.Sprint(n, " servers") })
		row("---", func(int) string { return "---" })
		for _, each := range tools {
			row(each.name, func(n int) string { return find(each.name, job, n).String() })
		}
		own := func(n int) *trial { return find(tools[0].name, job, n) }
		row("skmcp's growth from the column before: time, memory", func(n int) string {
			if own(n/10) == nil {
				return ""
			}
			return fmt.Sprintf("%.1f×, %.1f×", own(n).median()/own(n/10).median(), float64(own(n).peak)/float64(own(n/10).peak))
		})
		if len(tools) == 1 {
			continue
		}
		row("skmcp's time over the Rust peer's", func(n int) string {
			if rust := find(tools[1].name, job, n); rust != nil {
				return fmt.Sprintf("%.2f", own(n).median()/rust.median())
			}
			return ""
		})
		row("the fastest Node peer's time over skmcp's", func(n int) string {
			var medians []float64
			for _, each := range tools[2:] {
				if t := find(each.name, job, n); t != nil {
					medians = append(medians, t.median())
				}
			}
			if medians == nil {
				return ""
			}
			return fmt.Sprintf("%.1f", slices.Min(medians)/own(n).median())
		})
	}
	fmt.Printf("\nskmcp %s: %s\nskmcp, %s: %s\n", floor, find(tools[0].name, floor, 0), globalApply, find(tools[0].name, globalApply, 10))
}
