package model

import (
	"slices"
	"strings"
)

// SortedKeys returns a map's keys in byte order.
func SortedKeys[V any](m map[string]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// SortedByName is a stable sort for large items: it sorts their indexes and
// moves each once. It leaves items as they are, and returns them if they are in order.
func SortedByName[T any](items []T, name func(*T) string) []T {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if byName := strings.Compare(name(&items[a]), name(&items[b])); byName != 0 {
			return byName
		}
		return a - b
	})
	if slices.IsSorted(order) {
		return items
	}
	sorted := make([]T, len(items))
	for n, i := range order {
		sorted[n] = items[i]
	}
	return sorted
}
